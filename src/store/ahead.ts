import type { WorkerRecord } from './store.js';

/** A smaller step back of the clock is waited out, so that it doubles no tick and frees no key. */
export const TOLERATED_STEP_MS = 60_000;

/**
 * Nothing has happened in the future, so a time that says so was written while the store's clock was ahead.
 * It is for the time at which something happened, and never for one at which something is due.
 */
export function isAhead(happenedAt: number | undefined, now: number): happenedAt is number {
  return happenedAt !== undefined && happenedAt > now + TOLERATED_STEP_MS;
}

/** What happened while the clock was ahead came before `time`, although it seems later. */
export function happenedBy(happenedAt: number, time: number, now: number): boolean {
  return happenedAt <= time || isAhead(happenedAt, now);
}

/** The length of the worker's own lease, if it was last renewed while the clock was ahead. */
export function leaseIfAhead({ expiresAt, info }: WorkerRecord, now: number): number | undefined {
  if (info === '' || !isAhead(expiresAt, now)) return undefined;
  const { lease } = JSON.parse(info) as { lease: number };
  return isAhead(expiresAt - lease, now) ? lease : undefined;
}
