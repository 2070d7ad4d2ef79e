import { setTimeout as pause } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { defineJob } from '../../src/index.js';
import { latch, outcomesOf, realQueue } from '../support/queues.js';
import { startEveryServer, type TestStore } from '../support/stores.js';

async function workThroughRestart(store: TestStore) {
  const [started, aborted, killed] = [latch(), latch(), latch()];
  const finished: string[] = [];
  const job = defineJob({
    name: 'a',
    backoff: 0,
    async handle(label: string, attempt) {
      if (label === 'ends meanwhile') await killed.opened;
      if (label === 'runs on' && attempt.attempt === 1) {
        attempt.signal.addEventListener('abort', () => aborted.open());
        started.open();
        await aborted.opened;
        attempt.signal.throwIfAborted();
      }
      finished.push(label);
    },
  });
  const { queue } = realQueue({ jobs: [job], lease: '3s' }, store);
  const labels = ['ends meanwhile', 'runs on', ...Array.from({ length: 20 }, (_, n) => `waits ${n}`)];
  const jobs = await queue.dispatchMany(job, labels.slice(0, 2));
  jobs.push(...(await queue.dispatchMany(job, labels.slice(2), { queue: 'held' })));
  await queue.pause('held');
  await Promise.all([queue.work({ queues: ['default', 'held'] }), started.opened]);

  await store.server().kill();
  killed.open();
  await Promise.all([aborted.opened, pause(10_000)]);
  await store.server().restart();
  await queue.resume('held');
  await Promise.all(jobs.map((each) => queue.wait(each)));
  expect(finished.toSorted(), store.kind).toEqual(labels.toSorted());
  expect(outcomesOf(await queue.get(jobs[1].id)), store.kind).toEqual(['interrupted', 'completed']);
}

// One test, so that the outages pass together.
test('after the server is down for 10 s, which is longer than the lease, work resumes unaided and nothing accepted is lost', async ({
  skip,
}) => {
  const stores = await startEveryServer();
  if (stores.length === 0) skip();
  await Promise.all(stores.map(workThroughRestart));
}, 120_000);
