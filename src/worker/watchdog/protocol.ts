import type { ErrorCode } from '../../errors.js';
import type { StoreSettings } from '../../store/store.js';
import type { BoardEntry } from './board.js';

/** The pipe between a worker process's watchdog and its supervisor. It carries one JSON line a report. */
export const REPORT_FD = 4;

/** The global function that names the job whose code is running. */
export const CURRENT_JOB = 'dogged.currentJob';

export interface LeaseRequest {
  worker: string;
  profile: string;
  settings: StoreSettings;
  lease: number;
}

/** Given only in a supervised process, which the watchdog may kill. */
export interface KillPolicy {
  board: SharedArrayBuffer;
  grace: number;
}

export type KillReason = 'timeout' | 'deploy' | 'lease' | 'exit';

export type ToWatchdog =
  /** The thread's own copy of the environment is from before the config and its .env were loaded. */
  | { type: 'connect'; settings: StoreSettings; env: NodeJS.ProcessEnv }
  | { type: 'guard'; request: LeaseRequest; policy: KillPolicy | undefined }
  | { type: 'kill'; reason: KillReason }
  | { type: 'stop' };

export type FromWatchdog =
  | { type: 'registered' }
  | { type: 'refused'; code: ErrorCode | undefined; message: string }
  | { type: 'lease_in_doubt'; isInDoubt: boolean }
  | { type: 'retired' };

export interface Blocker {
  /** The job whose code was running, if that could be learnt. */
  id?: string | undefined;
  frames?: string | undefined;
}

export interface LastReport {
  type: 'last';
  reason: KillReason;
  /** On the monotonic clock. */
  at: number;
  attempts: BoardEntry[];
  blocker?: Blocker | undefined;
}

export type Report = { type: 'renewed'; sentAt: number } | LastReport;
