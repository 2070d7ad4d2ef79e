import { deepStrictEqual } from 'node:assert';
import { setTimeout as pause } from 'node:timers/promises';
import { type BenchQueue, type Counts, nextPayload, type Payload } from './library.js';
import type { Workload } from './rows.js';
import type { Run } from './run.js';

type Drain = Extract<Workload, { kind: 'drain' }>;
type Dispatch = Extract<Workload, { kind: 'dispatch' }>;

// Twice this stays within Dogged's history, so that every finished job can be counted.
const MOST_DRAINED = 50_000;
const MOST_DISPATCHED = 200_000;

export async function measureDrain(
  queue: BenchQueue,
  drain: Drain,
  { place, seconds }: Run,
): Promise<number> {
  const size = { step: Math.max(20, drain.concurrency * 2), most: MOST_DRAINED, seconds };
  const { rate, total } = await warmedRate(size, async (count) => {
    for (let left = count; left > 0; left -= 1000) await queue.dispatchMany(payloads(Math.min(left, 1000)));
    // A long-lived table has statistics, and without them some peers get a poor plan.
    if (place.store === 'postgres') {
      const { sql } = await import('../../test/support/postgres-server.js');
      await sql(place.url, 'VACUUM ANALYZE');
    }
    return timeDrain(queue, drain, count);
  });
  await expectCounts(queue, { [drain.outcome]: total });
  return rate;
}

/** From the start of the first job, so that no library pays for its start-up, to the last stored outcome. */
async function timeDrain(queue: BenchQueue, { concurrency, outcome }: Drain, count: number): Promise<number> {
  let [handled, stored, startedAt] = [0, 0, 0];
  let end!: (at: number | Promise<number>) => void;
  const ended = new Promise<number>((resolve) => {
    end = resolve;
  });
  const stop = await queue.work({
    concurrency,
    handle() {
      if (++handled === 1) startedAt = performance.now();
      if (handled === count && queue.isDrained) end(whenDrained(queue));
      if (outcome === 'failed') throw new Error('The courier is closed');
    },
    onStored() {
      if (++stored === count) end(performance.now());
    },
  });
  const endedAt = await ended;
  await stop();
  if (handled !== count)
    throw new Error(`${count} jobs were dispatched, and the handler ran ${handled} times.`);
  return endedAt - startedAt;
}

/** The time at which the question was asked, so that answering it is not charged to the library. */
async function whenDrained(queue: BenchQueue): Promise<number> {
  for (;;) {
    await pause(1);
    const askedAt = performance.now();
    if (await queue.isDrained!()) return askedAt;
  }
}

export async function measureDispatch(
  queue: BenchQueue,
  { callers, perCall }: Dispatch,
  { seconds }: Run,
): Promise<number> {
  const size = { step: Math.max(20, callers * perCall), most: MOST_DISPATCHED, seconds };
  const { rate, total } = await warmedRate(size, async (count) => {
    let left = count;
    async function caller(): Promise<void> {
      while (left > 0) {
        left -= perCall;
        await (perCall === 1 ? queue.dispatch(nextPayload()) : queue.dispatchMany(payloads(perCall)));
      }
    }
    const startedAt = performance.now();
    await Promise.all(Array.from({ length: callers }, caller));
    return performance.now() - startedAt;
  });
  await expectCounts(queue, { waiting: total });
  return rate;
}

/** Warms up for about `seconds`, and then times as many jobs as the warm-up says will last as long again. */
async function warmedRate(
  { step, most, seconds }: { step: number; most: number; seconds: number },
  millisecondsFor: (count: number) => Promise<number>,
): Promise<{ rate: number; total: number }> {
  let [rate, total] = [0, 0];
  async function pass(wanted: number): Promise<void> {
    const count = Math.max(1, Math.floor(wanted / step)) * step;
    rate = count / ((await millisecondsFor(count)) / 1000);
    total += count;
  }
  await pass(step);
  // Cold code is many times slower, so the first passes say little about a quick library.
  for (const share of [0.15, 0.35, 0.5]) await pass(Math.min(rate * seconds, most - step) * share);
  await pass(Math.min(rate * seconds, most));
  return { rate, total };
}

function payloads(count: number): Payload[] {
  return Array.from({ length: count }, () => nextPayload());
}

export async function expectCounts(queue: BenchQueue, expected: Partial<Counts>): Promise<void> {
  const { waiting, completed, failed } = await queue.counts();
  deepStrictEqual({ waiting, completed, failed }, { waiting: 0, completed: 0, failed: 0, ...expected });
}
