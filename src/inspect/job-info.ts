import { messageOf } from '../errors.js';
import { isEncrypted } from '../job/codec.js';
import { type Cause, lastError, type Outcome } from '../job/ledger.js';
import { deadlineOf, isFinished, type JobRecord, openRecord, payloadTextOf } from '../job/record.js';
import type { StoredError } from '../job/stored-error.js';
import type { QueueCore } from '../queue/core.js';
import type { StoredJob } from '../store/store.js';
import { attemptsOf } from './attempts.js';
import { wholeJobs } from './failed/copies.js';

export const JOB_STATES = [
  'running',
  'waiting',
  'scheduled',
  'failed',
  'completed',
  'deleted',
  'cancelled',
] as const;
export type JobState = (typeof JOB_STATES)[number];

export interface AttemptInfo {
  number: number;
  worker: string;
  startedAt: Date;
  /** These three are undefined while it runs. */
  endedAt: Date | undefined;
  outcome: Outcome | undefined;
  error: StoredError | undefined;
}

export interface JobInfo {
  id: string;
  name: string;
  queue: string;
  state: JobState;
  /** As it was dispatched, before any transform of its schema. */
  payload: unknown;
  /** The payload is stored encrypted. Without its key, `payload` is undefined. */
  encrypted: boolean;
  result: unknown;
  progress: unknown;
  operationKey: string | undefined;
  priority: number;
  tags: string[];
  /** The batch that it is a member of, and the chain that it is a link of. */
  batchId: string | undefined;
  chainId: string | undefined;
  cause: Cause | undefined;
  /** The last error, unless the job has since completed. */
  error: StoredError | undefined;
  /** Of a long history, the first 5 and the last 20. */
  attempts: AttemptInfo[];
  dispatchedAt: Date;
  /** Set while it is scheduled or waiting. */
  dueAt: Date | undefined;
  deadline: Date | undefined;
  finishedAt: Date | undefined;
}

export async function getJob(core: QueueCore, id: string): Promise<JobInfo | undefined> {
  const job = await recordOf(core, id);
  return job && infoOf(core, job);
}

/** Whole, even if it has been moved to the store for failed jobs. */
export async function recordOf(core: QueueCore, id: string): Promise<JobRecord | undefined> {
  const [stored] = await (await core.store()).get([id]);
  if (!stored || stored.state === 'forgotten') return undefined;
  return (await wholeJobs(core, [openRecord(stored)]))[0];
}

/** A failed job's payload and history may be in the store for failed jobs. */
export async function wholeInfoOf(core: QueueCore, job: JobRecord): Promise<JobInfo> {
  return infoOf(core, (await wholeJobs(core, [job]))[0] as JobRecord);
}

/** Why a job's payload cannot be shown. Nothing if it can, also if the job has none. */
export function payloadProblem(core: QueueCore, { stored }: JobRecord): string | undefined {
  try {
    core.config.codec.decode(payloadTextOf(stored));
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** To users, a job that is parked or has fallen due is waiting. */
export function stateOf({ state, at }: StoredJob, now: number): JobState {
  return state === 'parked' || (state === 'scheduled' && at <= now) ? 'waiting' : (state as JobState);
}

export function infoOf(core: QueueCore, job: JobRecord): JobInfo {
  const { stored, envelope, ledger } = job;
  const state = stateOf(stored, core.now());
  const { codec } = core.config;
  const payloadText = payloadTextOf(stored);
  const deadline = deadlineOf(job);
  return {
    id: stored.id,
    name: envelope.name,
    queue: stored.queue,
    state,
    payload: codec.peek(payloadText),
    encrypted: isEncrypted(payloadText),
    result: codec.peek(ledger.result),
    progress: codec.peek(ledger.progress),
    operationKey: envelope.operationKey,
    priority: envelope.priority ?? 0,
    tags: envelope.tags ?? [],
    batchId: envelope.batch,
    chainId: envelope.chain?.id,
    cause: ledger.cause,
    error: state === 'completed' ? undefined : lastError(ledger),
    attempts: attemptsOf(job),
    dispatchedAt: new Date(envelope.dispatchedAt),
    dueAt: state === 'scheduled' || state === 'waiting' ? new Date(stored.at) : undefined,
    deadline: deadline && new Date(deadline.at),
    finishedAt: isFinished(state) ? new Date(stored.at) : undefined,
  };
}
