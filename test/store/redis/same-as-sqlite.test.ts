import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sqliteDriver } from '../../../src/store/sql/sqlite/driver.js';
import { emptyStore, move, newJob, START } from '../conformance/harness.js';
import { ownRedis, storeAt, withRedis } from './servers.js';

// Redis keeps indexes and counters by hand that SQL derives, so SQLite serves as the model for them.

const IDS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];
const QUEUES = ['q', 'r'];
const LISTS = ['waiting', 'scheduled', 'parked', 'failed', 'completed'] as const;

const byId = (one, other) => one.id.localeCompare(other.id);
const lot = fc.constantFrom('lot1', 'lot2');
const changeTo = (...states: string[]) =>
  fc.record({
    id: fc.constantFrom(...IDS),
    state: fc.constantFrom(...states),
    queue: fc.constantFrom(...QUEUES),
    rank: fc.integer({ min: -1, max: 1 }).map((priority) => START + priority * 2 ** 42),
    at: fc.integer({ min: START, max: START + 30 }),
    ledger: fc.constantFrom('', 'é\n'),
    body: fc.option(fc.constantFrom('new', 'newer 😀'), { nil: undefined }),
    lot,
  });
const step = fc.record({
  changes: fc.uniqueArray(changeTo(...LISTS, 'running', 'forgotten'), {
    selector: ({ id }) => id,
    maxLength: 5,
  }),
  wakes: fc.array(fc.record({ lot, count: fc.nat(2) }), { maxLength: 1 }),
  wants: fc.array(fc.record({ queue: fc.constantFrom(...QUEUES), limit: fc.integer({ min: 1, max: 3 }) }), {
    maxLength: 3,
  }),
  trimmed: fc.nat(1),
});

/** What the short script takes: the running jobs of one queue end in one way, and one queue is claimed from. */
const plainStep = fc.record({
  ending: fc.record({ state: fc.constantFrom('completed', 'failed'), ledger: fc.constantFrom('', 'é\n') }),
  changes: fc.constant([]),
  wakes: fc.constant([]),
  wants: fc.array(fc.record({ queue: fc.constantFrom(...QUEUES), limit: fc.integer({ min: 1, max: 3 }) }), {
    maxLength: 1,
  }),
  trimmed: fc.nat(1),
});

/** Gives all that can be seen after each step, apart from the handles. */
async function play({ store, clock, worker, scan }, steps) {
  const { exchange } = await worker('w');
  const visible = (jobs) => jobs.map((job) => (job.state === 'forgotten' ? job.id : { ...job, handle: 0 }));
  const seen: unknown[] = [];
  for (const { changes, ending, wakes, wants, trimmed } of steps) {
    const [moves, inserts]: any[][] = [[], []];
    for (const { id, state, body, lot, ...placement } of changes) {
      const [job] = await store.get([id]);
      const fields = { ...placement, holder: { parked: lot, running: 'w' }[state] ?? '' };
      if (!job && LISTS.includes(state)) {
        inserts.push(newJob(id, { ...fields, state, labels: ['l'], rememberUntil: clock.time + 5 }));
      } else if (job && job.state !== 'forgotten' && (state !== 'running' || job.state === state)) {
        moves.push(move(job, state, state === 'forgotten' ? {} : { ...fields, body }));
      }
    }
    for (const [index, job] of ending ? (await store.get(IDS)).sort(byId).entries() : []) {
      if (job.state === 'running' && job.queue === 'q')
        moves.push(move(job, ending.state, { ledger: ending.ledger, at: clock.time - index }));
    }
    // One more than the wants can take, so that every wanted queue is visited.
    const { jobs, nextDueAt } = await exchange(10, { moves, inserts, wakes, wants });
    clock.time += 2;
    await store.trim({ queue: 'q', state: 'completed', endedBy: clock.time, limit: trimmed });
    await store.sweep(10);

    const sizes = await store.sizes([...LISTS, 'running']);
    seen.push(visible(jobs), nextDueAt, new Set(sizes), visible(await store.labelled('l', 10)));
    seen.push(new Set(visible(await store.get(IDS))));
    for (const queue of QUEUES) for (const state of LISTS) seen.push(visible(await scan(state, { queue })));
  }
  return seen;
}

withRedis('beside SQLite', () => {
  test('any series of exchanges leaves the same jobs, lists and sizes', async () => {
    const { url } = await ownRedis();
    const sqlite = {
      driver: sqliteDriver,
      settings: () => ({ kind: 'sqlite' as const, url: 'sqlite::memory:' }),
    };
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.oneof(step, plainStep), { minLength: 15, maxLength: 30 }),
        async (steps) => {
          expect(await play(await storeAt(url), steps)).toEqual(await play(await emptyStore(sqlite), steps));
        },
      ),
      { seed: 4, numRuns: 25 },
    );
  });
});
