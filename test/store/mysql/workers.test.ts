import { expect, test } from 'vitest';
import { defineJob } from '../../../src/index.js';
import { realQueue } from '../../support/queues.js';
import { withMysql } from './server.js';

withMysql(({ server }) => {
  test('20 workers and 10,000 jobs on one server: each runs once', async () => {
    const runs = Array.from({ length: 10_000 }, () => 0);
    const workers = new Set<number>();
    const jobFor = (worker: number) =>
      defineJob({
        name: 'count',
        handle(number: number) {
          runs[number]++;
          workers.add(worker);
        },
      });
    const queues = Array.from(
      { length: 20 },
      (_, n) => realQueue({ url: server().url, jobs: [jobFor(n)] }).queue,
    );
    await Promise.all(queues.map((queue) => queue.work()));

    const producer = queues[0]!;
    await producer.dispatchMany(jobFor(0), runs.keys());
    await expect.poll(async () => (await producer.stats()).total.completed, { interval: 200 }).toBe(10_000);
    expect(new Set(runs)).toEqual(new Set([1]));
    expect(workers.size).toBeGreaterThan(1);
  });
});
