import { expect, test } from 'vitest';
import { defineJob } from '../../src/index.js';
import { clockedQueue } from '../support/queues.js';
import { describeEachStore } from '../support/stores.js';

function debounced(store, options: object, work = (_payload, _job) => {}) {
  const runs: string[] = [];
  const job = defineJob({
    name: 'remind',
    ...options,
    handle(payload: string, running) {
      runs.push(payload);
      work(payload, running);
    },
  });
  return { job, runs, ...clockedQueue({ jobs: [job] }, store) };
}

describeEachStore((store) => {
  test.each([
    [{ wait: '1s' }, '2d'],
    [{ wait: '1s', maxWait: '1m' }, '2d'],
    [{ wait: '1s' }, '1d'],
  ])(
    'under %j, a job delayed by two days is replaced minutes later by one delayed by %s',
    async (debounce, delay: any) => {
      const { queue, job, runs, advance } = debounced(store, { debounce });
      const first = await queue.dispatch(job, 'first', { delay: '2d' });
      await advance('5m');
      await queue.dispatch(job, 'second', { delay });
      expect(await queue.get(first.id)).toMatchObject({ state: 'deleted' });
      await advance('23h');
      expect(runs).toEqual([]);
      await advance('2d');
      expect(runs).toEqual(['second']);
    },
  );

  test('a burst behind an earlier job of its ordered key runs once, and spares that job in its backoff', async () => {
    const { queue, job, runs, advance } = debounced(
      store,
      { debounce: { wait: '10s' }, concurrency: { ordered: true }, backoff: '1m' },
      (payload, running) => {
        if (payload === 'earlier' && running.attempt === 1) throw new Error('again');
      },
    );
    await queue.dispatch(job, 'earlier');
    await advance('10s');
    for (const payload of ['a', 'b', 'c']) {
      await queue.dispatch(job, payload);
      await advance('1s');
    }
    await advance('5m');
    expect(runs).toEqual(['earlier', 'earlier', 'c']);
  });
});
