import type { SettledEffect, SettleOptions } from '../effects/settle.js';
import type { Batches } from '../inspect/batches.js';
import type { Chains } from '../inspect/chains.js';
import type { FailedJobs } from '../inspect/failed/failed-jobs.js';
import type { JobInfo } from '../inspect/job-info.js';
import type { ListedJob, ListOptions } from '../inspect/list.js';
import type { Stats } from '../inspect/stats.js';
import type { Explanation } from '../inspect/why/explanation.js';
import type { DispatchArguments, Dispatchable, PendingJob } from '../job/definition.js';
import type { Duration } from '../job/duration.js';
import type { DispatchOptions, TransactionOption } from '../job/options.js';
import type { RunningWorker, WorkOptions } from '../worker/in-process.js';
import type { BatchOptions, ChainLink, ChainOptions } from './compose.js';
import type { EventName, Listener } from './events.js';
import type { Dispatched } from './steps.js';

export interface Queue {
  /** Resolves once the job is stored. */
  dispatch<Input, Result>(
    job: Dispatchable<Input, Result>,
    ...args: DispatchArguments<Input, DispatchOptions & TransactionOption>
  ): Promise<Dispatched<Result>>;
  dispatch<Result>(
    pending: PendingJob<Result>,
    options?: DispatchOptions & TransactionOption,
  ): Promise<Dispatched<Result>>;
  /** One job a payload. If any payload is refused, none is stored. */
  dispatchMany<Input, Result>(
    job: Dispatchable<Input, Result>,
    payloads: Iterable<NoInfer<Input>>,
    options?: Omit<DispatchOptions, 'id'> & TransactionOption,
  ): Promise<Dispatched<Result>[]>;
  /** Each link runs after the last one has completed. Gives the chain's id. */
  chain(links: readonly ChainLink[], options?: ChainOptions): Promise<Dispatched>;
  /** Jobs that are counted together, with callbacks for their end. Resolves, with its id, when all are stored. */
  batch(
    members: Iterable<PendingJob> | AsyncIterable<PendingJob>,
    options?: BatchOptions,
  ): Promise<Dispatched>;
  /** Runs the job once, here and now, without queueing it. It rejects with what the handler throws. */
  runNow<Input, Result>(
    job: Dispatchable<Input, Result>,
    ...args: DispatchArguments<Input, never>
  ): Promise<Result>;

  /** Undefined if there is no such job, or it has been pruned. */
  get(id: string): Promise<JobInfo | undefined>;
  list(options?: ListOptions): Promise<ListedJob[]>;
  /** Gives the job's result. Rejects if it ends in any other way than `completed`, or `timeout` passes. */
  wait<Result = unknown>(
    job: Dispatched<Result> | { id: string } | string,
    options?: { timeout?: Duration },
  ): Promise<Result>;
  /** Says why a job, or the jobs of an operation, a chain or a batch, ran more than once, or what they wait for. */
  why(idOrOperationKey: string): Promise<Explanation>;
  stats(): Promise<Stats>;
  readonly failed: FailedJobs;
  readonly batches: Batches;
  readonly chains: Chains;

  /** True if the job had not ended. A running job is aborted, wherever it runs. */
  cancel(id: string): Promise<boolean>;
  /** Says whether one of the job's effects happened, or corrects what was said. The job may be in any state, and stays in it. */
  settleEffect(id: string, options: SettleOptions): Promise<SettledEffect>;
  /** From when this resolves, no worker on any machine takes a job of the queue. Default: the default queue. */
  pause(queue?: string): Promise<void>;
  resume(queue?: string): Promise<void>;

  /** Listens to what happens in this process. Gives the function that takes the listener off. */
  on(event: EventName, listener: Listener): () => void;
  /** Starts a worker inside this process. It cannot kill a handler: `dogged work` can. */
  work(options?: WorkOptions): Promise<RunningWorker>;
  /** Connects, and makes the tables, now instead of on first use. */
  connect(): Promise<void>;
  /** Stops this process's workers, finishes the dispatches under way, runs `teardown`, and disconnects. */
  close(): Promise<void>;
}
