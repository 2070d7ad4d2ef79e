// What the jobs declare, and so what the checker holds Dogged to.

export const LEASE_MS = 3000;
/** How often a worker's event loop shows in the journal that it turns. */
export const PULSE_MS = 250;
export const NARROW_LIMIT = 3;
export const RATE = { limit: 20, perMs: 250 };
export const QUEUES = ['default', 'limited', 'ordered.fifo'];
export const LET_GO_FILE = 'let-go';

export const TRIES = {
  plain: 4,
  single: 1,
  timed: 4,
  narrow: 4,
  ordered: 4,
  paced: 4,
  fused: 4,
  payment: 6,
  callback: 10,
};
export type Kind = keyof typeof TRIES;

/** `block` stops the event loop, `overrun` waits for its signal, `hang` ignores it, and `crash` kills the process. */
export type Act =
  'complete' | 'delete' | 'fail' | 'throw' | 'release' | 'snooze' | 'block' | 'overrun' | 'hang' | 'crash';

/** A job's payload. */
export interface Task {
  kind: Kind;
  /** Names the job in the journal, whatever id Dogged gives it. */
  label: string;
  /** What each attempt does. The last one repeats. */
  acts: Act[];
  /** How long it works first. */
  ms: number;
  /** Its first attempt works until `LET_GO_FILE` exists. */
  isHeld?: boolean;
  /** The key of its limit, or the operation of a payment. */
  key?: string;
  /** Dispatched by the handler. */
  child?: Task;
}

/** The guards around a payment's effects. Only a `repeat` may reach the provider twice, under one key. */
export const GUARDS = ['fail', 'lookup', 'repeat'] as const;
export type Guard = (typeof GUARDS)[number];
