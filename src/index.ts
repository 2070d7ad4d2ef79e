export type { EffectOptions, IfUncertain, OnceOptions } from './effects/options.js';
export { DoggedError, type ErrorCode, StoreUnavailableError } from './errors.js';
export type { Alert, AlertKind, AlertNotice } from './inspect/alerts/alert.js';
export type { AlertOptions, AlertRules } from './inspect/alerts/settings.js';
export type { Batches, BatchInfo } from './inspect/batches.js';
export type { ChainInfo, Chains } from './inspect/chains.js';
export type * from './inspect/failed/failed-jobs.js';
export type { AttemptInfo, JobInfo, JobState } from './inspect/job-info.js';
export type { ListedJob, ListOptions } from './inspect/list.js';
export type { Counts, QueueStats, Stats } from './inspect/stats.js';
export type { Explanation, Reason, TimelineEntry, Verdict } from './inspect/why/explanation.js';
export type { Backoff } from './job/backoff.js';
export type {
  BatchOfJob,
  BatchResults,
  Checkpoint,
  FailedHookJob,
  Job,
  MemberResult,
  Middleware,
  Register,
} from './job/context.js';
export { type Dispatchable, defineJob, type JobDefinition, type PendingJob } from './job/definition.js';
export type { Duration } from './job/duration.js';
export type { Cause, Outcome } from './job/ledger.js';
export type { DispatchOptions, JobOptions } from './job/options.js';
export type { Failure } from './job/record.js';
export type { StoredError } from './job/stored-error.js';
export type { BatchOptions, ChainLink, ChainOptions } from './queue/compose.js';
export type { QueueOptions } from './queue/config.js';
export { createQueue } from './queue/create-queue.js';
export type { EventName, JobEvent } from './queue/events.js';
export type { Logger } from './queue/logger.js';
export type { Queue } from './queue/queue.js';
export type { ScheduleOptions } from './queue/schedules.js';
export type { Dispatched } from './queue/steps.js';
export type { SqsOptions } from './sqs/settings.js';
export { type MetricsEndpoint, metricsEndpoint } from './telemetry/endpoint.js';
export type { Health } from './telemetry/health.js';
export type { RunningWorker, WorkOptions } from './worker/in-process.js';
