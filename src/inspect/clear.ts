import { queueName } from '../job/options.js';
import { type JobRecord, openRecord } from '../job/record.js';
import type { QueueCore } from '../queue/core.js';
import { cancel, cancelUnclaimed } from '../queue/steer.js';
import { happenedBy } from '../store/ahead.js';
import type { Store } from '../store/store.js';
import { Preview } from './preview.js';
import { pagesOf } from './scan.js';

// In the order in which jobs pass through them, so that none slips from a later list into an earlier one.
const UNCLAIMED_STATES = ['scheduled', 'parked', 'waiting'] as const;

export interface CancelOptions {
  dryRun?: boolean | undefined;
  /** That of a dry run. No job that it did not count is cancelled. */
  preview?: Preview | undefined;
  onProgress?: ((cancelled: number) => void) | undefined;
}

export interface CancelResult {
  cancelled: number;
  /** In a dry run. */
  preview?: Preview;
}

/** Cancels the jobs of a queue that are not running. */
export async function clearQueue(
  core: QueueCore,
  queue: string,
  options: CancelOptions,
): Promise<CancelResult> {
  queueName(queue, 'clear: the queue');
  return cancelAll(core, unclaimedJobs(await core.store(), queue), options);
}

/** It leaves the jobs that were dispatched since it began, and `failed` hooks: those are owed to jobs that have failed. */
export async function cancelAll(
  core: QueueCore,
  pages: AsyncIterable<JobRecord[]>,
  { dryRun, preview, onProgress }: CancelOptions,
): Promise<CancelResult> {
  const store = await core.store();
  const startedAt = store.now();
  const isCovered = (job: JobRecord): boolean =>
    happenedBy(job.envelope.dispatchedAt, startedAt, store.now()) &&
    !job.envelope.failure &&
    (preview?.has(job) ?? true);
  const counted = new Preview();
  let cancelled = 0;
  for await (const page of pages) {
    const jobs = page.filter(isCovered);
    if (dryRun) for (const job of jobs) counted.add(job);
    cancelled += dryRun ? jobs.length : await cancelPage(core, jobs);
    onProgress?.(cancelled);
  }
  return dryRun ? { cancelled: counted.size, preview: counted } : { cancelled };
}

async function cancelPage(core: QueueCore, jobs: readonly JobRecord[]): Promise<number> {
  const stored = jobs.map((job) => job.stored);
  let cancelled = await cancelUnclaimed(
    core,
    stored.filter(({ state }) => state !== 'running'),
  );
  for (const { id, state } of stored) if (state === 'running' && (await cancel(core, id))) cancelled++;
  return cancelled;
}

async function* unclaimedJobs(store: Store, queue: string): AsyncGenerator<JobRecord[]> {
  for (const state of UNCLAIMED_STATES) {
    for await (const page of pagesOf(store, { queue, state, descending: false })) yield page.map(openRecord);
  }
}
