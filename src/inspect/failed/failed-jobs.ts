import type { Duration } from '../../job/duration.js';
import type { QueueCore } from '../../queue/core.js';
import type { ListedJob } from '../list.js';
import type { FailedSelection } from './filter.js';
import { type ForgetOptions, type ForgetResult, forgetFailed, pruneFailed } from './forget.js';
import { type FailedGroups, type FailedGroupsOptions, groupFailed } from './groups.js';
import { type FailedListOptions, listFailed } from './list.js';
import { type RetryResult, retryFailed } from './retry.js';
import type { RetryOptions } from './retry-options.js';

export type { SettledEffect, SettleOptions } from '../../effects/settle.js';
export type { Preview } from '../preview.js';
export type { FailedFilter, FailedSelection } from './filter.js';
export type { ForgetOptions, ForgetResult } from './forget.js';
export type { FailedGroup, FailedGroups, FailedGroupsOptions } from './groups.js';
export type { FailedListOptions } from './list.js';
export type { RetryResult } from './retry.js';
export type { RetryOptions } from './retry-options.js';
export type { FailedOptions } from './settings.js';
export type { SkippedJob, SkipReason } from './skips.js';

/** The jobs that failed, kept until someone decides. */
export class FailedJobs {
  readonly #core: QueueCore;

  constructor(core: QueueCore) {
    this.#core = core;
  }

  /** The last to fail first. */
  async list(options: FailedListOptions = {}): Promise<ListedJob[]> {
    return listFailed(this.#core, options);
  }

  /** Counts by job and error, with ids and numbers folded together, and statuses and error codes kept apart. */
  async groups(options: FailedGroupsOptions = {}): Promise<FailedGroups> {
    return groupFailed(this.#core, options);
  }

  /**
   * Queues the jobs that had failed when it began, each once, with their ids and histories and fresh budgets.
   *
   * ```ts
   * await queue.failed.retry({ name: 'charge-card', since: '2h' }, { rate: '50/s' });
   * ```
   */
  async retry(selection: FailedSelection, options: RetryOptions = {}): Promise<RetryResult> {
    return retryFailed(this.#core, selection, options);
  }

  /** Removes failed jobs for good. */
  async forget(selection: FailedSelection, options: ForgetOptions = {}): Promise<ForgetResult> {
    return forgetFailed(this.#core, selection, options);
  }

  /** Forgets the jobs that failed at least this long ago. */
  async prune(olderThan: Duration, options: ForgetOptions = {}): Promise<ForgetResult> {
    return pruneFailed(this.#core, olderThan, options);
  }
}
