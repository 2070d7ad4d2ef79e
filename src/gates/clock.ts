import { isAhead } from '../store/ahead.js';
import type { GateView } from './view.js';

export const CLOCK_GATE = 'clock';

export interface ClockState {
  /** The latest time that the store's clock is known to have shown since the last check. */
  seenAt: number;
  /** The time ahead with which the last step back was found. */
  aheadAt?: number | undefined;
}

/** Tells the next check of the clock about a stored time that lies ahead, unless that step back is known. */
export function noteTimeAhead(gates: GateView, time: number): void {
  const state = gates.read<ClockState>(CLOCK_GATE);
  if (isAhead(time, Math.max(state?.seenAt ?? 0, state?.aheadAt ?? 0)))
    gates.write(CLOCK_GATE, { ...state, seenAt: time } satisfies ClockState);
}
