import { z } from 'zod';
import { defineJob, type QueueOptions } from '../../src/index.js';
import { coreOf } from '../../src/queue/core.js';
import { clockedQueue } from './queues.js';
import type { TestStore } from './stores.js';

export const range = (count: number) => Array.from({ length: count }, (_, n) => n);

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/**
 * `square` is a member, and `read` notes in `seen` what it is given, under the name that is its payload.
 * Either fails while its payload is in `broken`.
 */
export function fanInJobs() {
  const broken = new Set<unknown>();
  const seen: Record<string, any> = {};
  const square = defineJob({
    name: 'square',
    schema: z.number(),
    result: z.number(),
    handle: (n, job) => (broken.has(n) ? job.fail(`no ${n}`) : n * n),
  });
  const read = defineJob({
    name: 'read',
    schema: z.string(),
    async handle(name, job) {
      if (broken.has(name)) return job.fail(`no ${name}`);
      const batch = job.batch?.previous ?? job.batch;
      const results = batch && (await collect(batch.results(square))).map(({ result }) => result);
      seen[name] = { batch: batch?.id, results, failure: job.failure };
    },
  });
  const squares = (...numbers: number[]) => numbers.map((n) => square.with(n));
  return { broken, seen, square, squares, read };
}

/** The same on a fake clock, by default with a history that keeps nothing. */
export function fanIn(
  store?: TestStore,
  { jobs = [], ...options }: QueueOptions<any> & { jobs?: any[] } = {},
) {
  const made = fanInJobs();
  const kit = clockedQueue(
    { history: { maxAge: 0 }, jobs: [made.square, made.read, ...jobs], ...options },
    store,
  );
  const core = coreOf(kit.queue)!;
  return {
    ...made,
    ...kit,
    core,
    /** Runs what is due, and then the chores. */
    prune: () => kit.advance('1m'),
    completed: async () => (await kit.queue.stats()).total.completed,
    /** What is left of chains, batches and pins, once they have had time to expire. */
    leftovers: async () => {
      for (const span of ['1m', '25h'] as const) await kit.advance(span);
      const gates = await (await core.store()).scanGates('', 1000);
      const keys = gates
        .map(({ key }) => key)
        .filter((key) => /^(batch|chain|link|member|unpinned)/.test(key));
      return [...keys, ...(await kit.queue.list()).map(({ name, state }) => `${name} ${state}`)];
    },
  };
}
