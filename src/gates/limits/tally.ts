import { isAhead } from '../../store/ahead.js';

/** When things happened within a sliding span, oldest first. */
export type Tally = [at: number, count: number][];

const EXACT_ENTRIES = 64;

export function countIn(tally: Tally, span: number, now: number): number {
  let total = 0;
  for (const [at, count] of tally) if (at > now - span) total += count;
  return total;
}

/** Moves the entries that lie ahead to `now`, and gives the latest of their times. */
export function setTallyBack(tally: Tally, now: number): number | undefined {
  const lastAt = tally.at(-1)?.[0];
  if (!isAhead(lastAt, now)) return undefined;
  for (const entry of tally) entry[0] = Math.min(entry[0], now);
  return lastAt;
}

/**
 * Adds one at `now`. So that a large limit needs no large state, close entries are joined under the later
 * time: they lapse a little late, and never early.
 */
export function addTo(tally: Tally, span: number, now: number): Tally {
  const live = tally[0] && tally[0][0] <= now - span ? tally.filter(([at]) => at > now - span) : tally;
  const last = live.at(-1);
  const isCrowded = live.length >= EXACT_ENTRIES && now - (live.at(-2)?.[0] ?? 0) < span / EXACT_ENTRIES;
  if (last && (last[0] >= now || isCrowded)) live[live.length - 1] = [Math.max(last[0], now), last[1] + 1];
  else live.push([now, 1]);
  return live;
}
