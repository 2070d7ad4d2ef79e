import type { Outcome } from '../../job/ledger.js';

export type LimitKindName = 'concurrency' | 'rate' | 'breaker';

/** One limit, for one key, as the worker's code has it. */
export interface Ticket {
  gate: string;
  kind: LimitKindName;
  rule: object;
  /** The limit's own name, or else the job's. */
  name: string;
  /** For showing: shortened, and left out where payloads are encrypted. */
  key?: string | undefined;
}

/** What a running job has taken from a limit. It is in the job's ledger, so whoever ends the attempt gives it back. */
export interface Hold extends Ticket {
  /** The one job that an open breaker lets through. */
  isProbe?: true;
  /** The attempt's error is not one that the breaker counts. */
  isExcused?: true;
  /** The job asked for its rate limit to be held back until then. */
  heldUntil?: number;
}

/** The arithmetic of one kind of limit. Waiting in line is the same for all, and is in limit.ts. */
export interface LimitKind<Rule, Usage> {
  unused(): Usage;
  /** How many more jobs may start now. */
  room(usage: Usage, rule: Rule, now: number): number;
  /** With no room: when time alone will make some. Undefined if only the end of a job will. */
  opensAt(usage: Usage, rule: Rule, now: number): number | undefined;
  /** Gives what is to be noted in the hold, or nothing if the usage has not changed. */
  take(usage: Usage, rule: Rule, now: number): Partial<Hold> | undefined;
  /** Whether giving this hold back can change the usage. If not, the gate is not even read. */
  matters(hold: Hold, outcome: Outcome | undefined): boolean;
  giveBack(usage: Usage, rule: Rule, hold: Hold, outcome: Outcome | undefined, now: number): void;
  /** From when the usage means the same as none. Undefined while a job holds something. */
  forgettableAt(usage: Usage, rule: Rule): number | undefined;
  /** Counts what happened while the clock was ahead as happening now. Gives such a time, if there was one. */
  setBack?(usage: Usage, rule: Rule, now: number): number | undefined;
}
