import { expect, test } from 'vitest';
import { fanIn } from '../support/fan-in.js';
import { apiOf } from './site.js';

test("members that are kept beyond the history's limits are among the completed jobs", async () => {
  const { queue, square, prune } = fanIn();
  await queue.batch([square.with(1, { id: 'kept' }), square.with(2, { delay: '25h' })]);
  await prune();
  expect((await apiOf(queue).read('jobs&state=completed')).jobs).toMatchObject([{ id: 'kept' }]);
});
