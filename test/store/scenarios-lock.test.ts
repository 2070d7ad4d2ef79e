import { expect, onTestFinished, test } from 'vitest';
import { defineJob } from '../../src/index.js';
import { latch, nextEvents, outcomesOf, realQueue } from '../support/queues.js';
import { startEveryServer, type TestStore } from '../support/stores.js';
import { transactionCases } from '../support/transactions.js';

async function worksBesideLockedKey(store: TestStore) {
  const [bothStarted, mayEnd] = [latch(), latch()];
  const ran: string[] = [];
  async function handle(label: string) {
    if (ran.push(label) === 2) bothStarted.open();
    await mayEnd.opened;
  }
  const ordered = defineJob({ name: 'ordered', concurrency: { key: () => 'k', ordered: true }, handle });
  const plain = defineJob({ name: 'plain', handle });
  const { queue, address, logs } = realQueue({ jobs: [ordered, plain] }, store);
  const app = transactionCases(store.kind)[0]!.open(address.url);
  onTestFinished(async () => app.close());
  const first = await queue.dispatch(ordered, 'first');
  const neighbour = await queue.dispatch(plain, 'neighbour');
  const worker = await queue.work({ concurrency: 2 });
  await bothStarted.opened;

  const second = await app.transaction(async (tx) => {
    const dispatched = await queue.dispatch(ordered, 'second', { tx });
    const twoCompleted = nextEvents(queue, 'completed', 2);
    mayEnd.open();
    const later = await queue.dispatch(plain, 'later');
    expect((await twoCompleted).map((event) => event.id)).toEqual([neighbour.id, later.id]);
    expect(await queue.get(first.id)).toMatchObject({ state: 'running' });
    return dispatched;
  });
  await queue.wait(second);
  await worker.stop();
  expect(ran.slice(2)).toEqual(['later', 'second']);
  expect((await queue.list()).map(outcomesOf)).toEqual(Array(4).fill(['completed']));
  const warnings = logs.filter((record) => record.message.includes('need the lock'));
  expect(warnings).toHaveLength(1);
}

test('a transaction that holds an ordered key holds up that order, and not the worker', async ({ skip }) => {
  const stores = (await startEveryServer()).filter((store) => store.kind !== 'redis');
  if (stores.length === 0) skip();
  await Promise.all(stores.map(worksBesideLockedKey));
});
