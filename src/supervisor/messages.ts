import type { JobRecord } from '../job/record.js';
import type { Settlement } from '../queue/steps.js';
import type { StoreSettings } from '../store/store.js';
import type { WorkerRequest } from '../worker/request.js';
import type { FinishReason } from '../worker/worker.js';

// What a supervisor and its worker processes say to each other. The watchdog has a pipe of its own.

/** A shared process takes jobs from the store. One that is alone is handed a job at a time. */
export type ProcessKind = 'shared' | 'alone';

export interface Start {
  type: 'start';
  id: string;
  kind: ProcessKind;
  request: WorkerRequest;
  /** In bytes. */
  memoryLimit: number;
  /** The first processes fail if the store is out of reach. Their replacements wait for it. */
  waitsForStore: boolean;
  undecided: string[];
}

export type ToProcess =
  | Start
  /** Take no more jobs. */
  | { type: 'stop' }
  /** Abort the running jobs: a kill is coming. */
  | { type: 'interrupt' }
  | { type: 'decide'; ids: string[] }
  | { type: 'adopt'; job: JobRecord }
  /** A job that it handed over is no longer being run, or never was. */
  | { type: 'returned'; id: string; wasTaken: boolean };

export interface Loaded {
  type: 'loaded';
  settings: StoreSettings;
  lease: number;
  /** With the project's .env, which a store's client may read. */
  env: NodeJS.ProcessEnv;
}

export type RetireReason = 'timeout' | 'uncaught_error' | 'restart' | 'memory' | 'signal';

export type FromProcess =
  | Loaded
  | { type: 'ready' }
  | { type: 'cannot_start'; message: string }
  | { type: 'store_lost'; message: string }
  /** It takes no more jobs, and wants to be replaced. */
  | { type: 'retiring'; reason: RetireReason; hasRunJobs: boolean }
  /** Sent only when the number of jobs is limited. */
  | { type: 'taken' }
  | { type: 'run_alone'; job: JobRecord }
  | { type: 'ran_alone'; wasTaken: boolean }
  /** All that it has not delivered, in case it is killed first. */
  | { type: 'undelivered'; settlements: Settlement[] }
  | { type: 'finished'; reason: FinishReason };

/** Handlers share the channel, and a library of theirs may send on it too. */
export interface Envelope<Message> {
  dogged?: Message;
}
