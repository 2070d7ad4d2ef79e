import { DoggedError } from '../errors.js';
import { jobsInOrder } from '../inspect/scan.js';
import type { QueueCore } from '../queue/core.js';
import { ENDLESS_LEASE_MS, newWorkerId } from '../worker/identity.js';
import { recoverJobs } from '../worker/recovery.js';
import { checkWorkOptions } from '../worker/request.js';
import { failIfStuck } from '../worker/stuck.js';
import { inTurns } from '../worker/wants.js';
import { type Surroundings, Worker } from '../worker/worker.js';

const MOST_RUNS_AT_ONE_TIME = 5000;

export interface DrainSettings {
  rethrow: boolean;
  concurrency: number;
}

/** Runs a real worker, on every queue, until no job is due. */
export async function runDueJobs(core: QueueCore, settings: DrainSettings): Promise<void> {
  await core.dispatchesAnswered();
  const store = await core.store();
  // A handler may dispatch to a queue that did not exist when the worker started.
  for (
    let served: string[] = [], queues = await store.queues();
    queues.some((name) => !served.includes(name));
  ) {
    served = [...new Set([...served, ...queues])];
    await runWorker(core, served, settings);
    await core.dispatchesAnswered();
    queues = await store.queues();
  }
}

export async function nextDueAt(core: QueueCore): Promise<number> {
  const upcoming = { state: 'scheduled', descending: false, min: core.now() + 1 } as const;
  for await (const job of jobsInOrder(await core.store(), upcoming)) return job.at;
  return Number.POSITIVE_INFINITY;
}

async function runWorker(
  core: QueueCore,
  queues: string[],
  { rethrow, concurrency }: DrainSettings,
): Promise<void> {
  const store = await core.store();
  const errors: unknown[] = [];
  const runs = new Map<string, number>();
  const surroundings: Surroundings = {
    onEnded({ job, known }, { hasThrown, thrown }) {
      const count = (runs.get(job.stored.id) ?? 0) + 1;
      runs.set(job.stored.id, count);
      if (rethrow && hasThrown) errors.push(thrown);
      else if (count === MOST_RUNS_AT_ONE_TIME) errors.push(neverEnds(known.blueprint.subject));
      if (errors.length > 0) worker.stop();
    },
    onOverdue: (attempt, now) => failIfStuck(worker, attempt, now),
    onRetired: () => worker.abandon(),
  };
  const worker: Worker = new Worker({
    core,
    store,
    id: newWorkerId('test', process.pid),
    context: await core.context(),
    jobs: (await core.registry()).runnable({}),
    settings: {
      ...checkWorkOptions('useTestQueue', { concurrency, stopWhenEmpty: true }),
      queues: inTurns(queues),
    },
    surroundings,
  });
  await store.register(worker.id, ENDLESS_LEASE_MS, '');
  await worker.start();
  await worker.finished;
  await store.retire(worker.id, 'now');
  await recoverJobs(store, worker.id, () => undefined);
  if (errors.length > 0) throw errors[0];
}

// The fake clock stands still during a drain, so no deadline would end such a job.
function neverEnds(subject: string): DoggedError {
  return new DoggedError(
    'job_did_not_complete',
    `${subject} has run ${MOST_RUNS_AT_ONE_TIME} times without the clock moving. ` +
      'Give its release, snooze or backoff a delay, and call advance().',
  );
}
