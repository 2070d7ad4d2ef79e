import { writeSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { createQueue, defineJob } from '../../dist/index.js';

export interface Sample {
  pid: number;
  /** How many jobs this process has completed, not counting the probes. */
  done: number;
  heapUsed: number;
  rss: number;
}

interface Payload {
  n: number;
  text: string;
}

let done = 0;
function count(): void {
  done++;
}

export const plain = defineJob<Payload>({ name: 'plain', handle: count });
/** Each has keys of its own, so whatever is kept for a key would pile up. */
export const keyed = defineJob<Payload>({
  name: 'keyed',
  unique: { key: ({ n }) => n },
  concurrency: { limit: 1, key: ({ n }) => n },
  handle: count,
});
export const retried = defineJob<Payload>({
  name: 'retried',
  backoff: 0,
  handle(_, job) {
    if (job.attempt === 1) throw new Error('The first attempt fails.');
    count();
  },
});

/** Prints a sample, after a full collection. */
export const probe = defineJob({
  name: 'probe',
  handle() {
    setFlagsFromString('--expose-gc');
    runInNewContext('gc')();
    const { heapUsed, rss } = process.memoryUsage();
    writeSync(1, `${JSON.stringify({ pid: process.pid, done, heapUsed, rss } satisfies Sample)}\n`);
  },
});

export default createQueue({
  url: process.env.BENCH_URL,
  namespace: 'bench',
  jobs: [plain, keyed, retried, probe],
});
