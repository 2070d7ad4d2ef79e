import { BATCH_INDEX, type Batch, batchGate, batchLabel, changeBatch, outcomeOf } from '../gates/batch.js';
import { checkOptions, wholeNumber } from '../job/checks.js';
import { jobId } from '../job/options.js';
import { isFinished } from '../job/record.js';
import type { QueueCore } from '../queue/core.js';
import { cancel, cancelUnclaimed } from '../queue/steer.js';
import type { StoredJob } from '../store/store.js';
import { indexedStates, statesOf } from './gates.js';
import { jobsLabelled } from './scan.js';

const CANCELLED_AT_ONCE = 1000;

export interface BatchInfo {
  id: string;
  name: string | undefined;
  /** `adding`: its producer has not added the last member. */
  state: 'adding' | 'running' | 'completed' | 'failed' | 'cancelled';
  /** The sum of the five counts that follow. */
  total: number;
  pending: number;
  completed: number;
  deleted: number;
  failed: number;
  cancelled: number;
  /** Members that were dropped, for a known id or a unique key. They are not in `total`. */
  duplicates: number;
  /** The part of the members that have ended, from 0 to 1. */
  progress: number;
  allowFailures: boolean;
  /** The chain that it is a link of. */
  chainId: string | undefined;
  createdAt: Date;
  finishedAt: Date | undefined;
}

export class Batches {
  readonly #core: QueueCore;

  constructor(core: QueueCore) {
    this.#core = core;
  }

  /** Undefined if there is no such batch, or it has been pruned. */
  async get(id: string): Promise<BatchInfo | undefined> {
    const [batch] = await statesOf<Batch>(await this.#core.store(), [
      batchGate(jobId(id, 'batches.get: the id')),
    ]);
    return batch && batchInfoOf(batch);
  }

  /** The newest first. Default limit: 50. */
  async list(options: { limit?: number } = {}): Promise<BatchInfo[]> {
    const { limit = 50 } = checkOptions('batches.list', options, { limit: wholeNumber(1) });
    return (await indexedStates<Batch>(await this.#core.store(), BATCH_INDEX, batchGate, limit)).map(
      batchInfoOf,
    );
  }

  /** No member starts once this is stored, and those that run are aborted. True if the batch had not finished. */
  async cancel(id: string): Promise<boolean> {
    const core = this.#core;
    const gate = batchGate(jobId(id, 'batches.cancel: the id'));
    const wasUnfinished = await core.commit((draft) => {
      const known = draft.read<Batch>(gate);
      if (!known || known.finishedAt !== undefined) return false;
      changeBatch(draft, id, (batch) => Object.assign(batch, { stoppedBy: 'cancel', isOpen: false }));
      return true;
    });
    if (!wasUnfinished) return false;

    // A member that this misses, because it moves meanwhile, is cancelled when it is next claimed.
    let unclaimed: StoredJob[] = [];
    for await (const job of jobsLabelled(await core.store(), batchLabel(id))) {
      if (job.state === 'running') await cancel(core, job.id);
      else if (!isFinished(job.state) && unclaimed.push(job) === CANCELLED_AT_ONCE) {
        await cancelUnclaimed(core, unclaimed);
        unclaimed = [];
      }
    }
    await cancelUnclaimed(core, unclaimed);
    return true;
  }
}

function batchInfoOf(batch: Batch): BatchInfo {
  const { id, name, pending, completed, deleted, cancelled, duplicates, allowFailures, finishedAt } = batch;
  const failed = batch.failed + batch.forgotten;
  const total = pending + completed + deleted + failed + cancelled;
  const ended = batch.stoppedBy === 'cancel' ? 'cancelled' : failed > 0 ? 'failed' : outcomeOf(batch);
  return {
    id,
    name,
    state: batch.isOpen ? 'adding' : finishedAt === undefined ? 'running' : ended,
    total,
    pending,
    completed,
    deleted,
    failed,
    cancelled,
    duplicates,
    progress: total === 0 ? Number(!batch.isOpen) : (total - pending) / total,
    allowFailures,
    chainId: batch.chain?.id,
    createdAt: new Date(batch.createdAt),
    finishedAt: finishedAt === undefined ? undefined : new Date(finishedAt),
  };
}
