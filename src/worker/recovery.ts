import { noteStuck, stuckGate } from '../gates/stuck.js';
import { type Ledger, nextAttemptNumber, type Outcome, withAttempt } from '../job/ledger.js';
import { type JobRecord, openRecord } from '../job/record.js';
import type { StoredError } from '../job/stored-error.js';
import { finish, putBack, stay, type Transition } from '../job/transition.js';
import { commitAll } from '../queue/commit.js';
import type { Draft } from '../queue/draft.js';
import { moveJob } from '../queue/steps.js';
import type { Store } from '../store/store.js';

/** What became of the attempt of a job whose worker is gone. */
export interface Loss {
  outcome: Extract<Outcome, 'crashed' | 'lease_lost' | 'interrupted' | 'timed_out' | 'completed'>;
  error?: StoredError | undefined;
  /** From now on the job runs alone. */
  alone?: boolean;
}

/** Gives nothing for a job whose handler had not started. */
export type LossOf = (job: JobRecord) => Loss | undefined;

/**
 * Takes the jobs back from a retired worker and forgets the worker. It only records what happened: a worker
 * that knows a job's rules decides what follows. Safe to repeat, and to run from two places at once.
 * Gives the ids of the jobs.
 */
export async function recoverJobs(store: Store, worker: string, lossOf: LossOf): Promise<string[]> {
  const jobs = (await store.running(worker)).map(openRecord);
  const stuck = await stuckJobsOf(store, worker);
  await commitAll<unknown>(store, [
    ...jobs.map((job) => (draft: Draft) => moveJob(draft, job, afterLoss(job, lossOf(job), draft.now))),
    ...stuck.map((job) => (draft: Draft) => freeStuck(draft, job)),
    (draft) => draft.remove(stuckGate(worker)),
  ]);
  await store.unregister(worker);
  return jobs.map((job) => job.stored.id);
}

/** For a job whose handler was stuck and has ended: it gives up what it held, and may be replayed. */
export function freeStuck(draft: Draft, job: JobRecord): void {
  if (!job.ledger.stuckIn) return;
  noteStuck(draft, job.ledger.stuckIn, job.stored.id, false);
  moveJob(draft, job, stay(job, { ...job.ledger, stuckIn: undefined }));
}

async function stuckJobsOf(store: Store, worker: string): Promise<JobRecord[]> {
  const [gate] = await store.gates([stuckGate(worker)]);
  const jobs = gate ? await store.get(JSON.parse(gate.state) as string[]) : [];
  return jobs.filter((job) => job.state !== 'forgotten').map(openRecord);
}

function afterLoss(job: JobRecord, loss: Loss | undefined, now: number): Transition {
  // A job with an undecided attempt was claimed only to be decided.
  if (!loss || job.ledger.undecided) return putBack(job, job.ledger, now);
  const { outcome, error } = loss;
  const { holder: worker, at: claimedAt } = job.stored;
  const startedAt = Math.min(claimedAt, now);
  const attempt = { number: nextAttemptNumber(job.ledger), worker, startedAt, endedAt: now, outcome, error };
  const ledger: Ledger = withAttempt(job.ledger, attempt);
  if (outcome === 'completed') return finish(job, 'completed', ledger, now);

  // A lost lease is most often the machine's fault, so only a second one puts the job under suspicion.
  if (outcome === 'lease_lost') ledger.lostLeases = (ledger.lostLeases ?? 0) + 1;
  if (loss.alone || (ledger.lostLeases ?? 0) > 1) ledger.alone = true;
  return putBack(job, { ...ledger, undecided: true }, now);
}
