import { openRecord } from '../job/record.js';
import type { QueueCore } from '../queue/core.js';
import type { Store, StoredJob, WorkerRecord } from '../store/store.js';
import type { WorkerProfile } from '../worker/identity.js';

export interface RunningJob {
  id: string;
  name: string;
  queue: string;
  startedAt: Date;
}

/** A worker with the settings that it loaded. Durations are in milliseconds. */
export interface WorkerInfo extends Omit<WorkerProfile, 'startedAt'> {
  id: string;
  startedAt: Date;
  /** Its last heartbeat. A worker whose machine has died is listed until its lease ends. */
  seenAt: Date;
  /** The oldest first. */
  running: RunningJob[];
}

/** The workers whose lease has not ended, the oldest first. */
export async function liveWorkers(core: QueueCore): Promise<WorkerInfo[]> {
  const store = await core.store();
  const [records, running] = await Promise.all([liveRecords(store), store.running()]);
  const held = new Map(records.map((record): [string, StoredJob[]] => [record.id, []]));
  for (const job of running.toSorted((one, other) => one.at - other.at)) held.get(job.holder)?.push(job);
  return records
    .map((record) => workerInfoOf(record, held.get(record.id) ?? []))
    .sort((one, other) => one.startedAt.getTime() - other.startedAt.getTime());
}

/** How many live workers serve each queue. */
export async function workersByQueue(store: Store): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  for (const { info } of await liveRecords(store)) {
    for (const { name } of (JSON.parse(info) as WorkerProfile).queues)
      counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return counts;
}

async function liveRecords(store: Store): Promise<WorkerRecord[]> {
  // The test kit's worker has no profile.
  return (await store.workers()).filter(
    ({ retired, expiresAt, info }) => !retired && expiresAt > store.now() && info !== '',
  );
}

function workerInfoOf({ id, expiresAt, info }: WorkerRecord, jobs: readonly StoredJob[]): WorkerInfo {
  const profile = JSON.parse(info) as WorkerProfile;
  return {
    id,
    ...profile,
    startedAt: new Date(profile.startedAt),
    seenAt: new Date(expiresAt - profile.lease),
    running: jobs.map((job) => ({
      id: job.id,
      name: openRecord(job).envelope.name,
      queue: job.queue,
      startedAt: new Date(job.at),
    })),
  };
}

export function workersServing(workers: readonly WorkerInfo[], queue: string): WorkerInfo[] {
  return workers.filter((worker) => worker.queues.some(({ name }) => name === queue));
}
