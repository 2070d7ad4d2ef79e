import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Alternation } from '../../../src/store/sql/postgres/alternation.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

/** Two calls, of which the first is in flight until it is failed. */
function twoCalls(alternation: Alternation) {
  const seen: string[] = [];
  let failFirst!: (error: Error) => void;
  const first = alternation
    .run(() => new Promise((_, reject) => (failFirst = reject)))
    .catch(() => seen.push('first answered'));
  const second = alternation.run(async () => seen.push('second sent'));
  return { seen, end: () => (failFirst(new Error('lost')), Promise.all([first, second])) };
}

test('a call waits for the one before it, and leaves before that answer is handed on, even a failure', async () => {
  const { seen, end } = twoCalls(new Alternation());
  await nextTurn();
  expect(seen).toEqual([]);
  await end();
  expect(seen).toEqual(['second sent', 'first answered']);
});

test('after a slow answer, calls do not wait for each other', async () => {
  const alternation = new Alternation();
  await alternation.run(async () => vi.advanceTimersByTime(5));
  const { seen, end } = twoCalls(alternation);
  expect(seen).toEqual(['second sent']);
  await end();
});
