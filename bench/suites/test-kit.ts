import { createQueue, defineJob, type Queue, type QueueOptions } from '../../dist/index.js';
import { type TestQueue, useTestQueue } from '../../dist/testing/index.js';
import { payloads } from '../features/app.js';
import { figure, markdownTable, median } from '../harness/figures.js';

const ROUNDS = 5;

interface Trial {
  title: string;
  /** How many times a handler must have run. */
  runs: number;
  options?: QueueOptions;
  test(queue: Queue, kit: TestQueue): Promise<void>;
}

let runs = 0;
const plain = defineJob<unknown>({
  name: 'plain',
  handle() {
    runs++;
  },
});
const released = defineJob({
  name: 'released',
  tries: 10,
  handle(_, job) {
    runs++;
    job.release('1h');
  },
});

function drainOf(count: number, bytes: number): Trial {
  return {
    title: `Dispatch and drain ${figure(count)} of ${figure(bytes)} B`,
    runs: count,
    async test(queue, { drain }) {
      await queue.dispatchMany(plain, payloads(0, count, bytes));
      await drain();
    },
  };
}

const TRIALS: Trial[] = [
  drainOf(1, 100),
  drainOf(1000, 100),
  drainOf(100_000, 100),
  drainOf(100, 500_000),
  {
    title: 'Advance through 10 tries, an hour apart',
    runs: 10,
    async test(queue, { advance }) {
      await queue.dispatch(released, undefined);
      await advance('1d');
    },
  },
  {
    title: 'Advance through 1,000 jobs, each due at its own time',
    runs: 1000,
    async test(queue, { advance }) {
      for (let seconds = 1; seconds <= 1000; seconds++)
        await queue.dispatch(plain, null, { delay: { seconds } });
      await advance('1d');
    },
  },
  {
    title: 'Advance a day, with a schedule of every minute',
    runs: 1440,
    options: { schedules: [{ name: 'tick', cron: '* * * * *', job: plain.with(null) }] },
    test: (_, { advance }) => advance('1d'),
  },
];

/** How long a whole test takes, from `useTestQueue` to `restore`. */
export async function run(): Promise<void> {
  const rows: string[][] = [];
  for (const trial of TRIALS) {
    const times: number[] = [];
    for (let round = 0; round < ROUNDS; round++) times.push(await timeOf(trial));
    rows.push([trial.title, figure(times[0]!), figure(median(times))]);
  }
  console.log(markdownTable(['Test', 'First, ms', `Median of ${ROUNDS}, ms`], rows));
}

async function timeOf(trial: Trial): Promise<number> {
  const queue = createQueue({ jobs: [plain, released], ...trial.options });
  runs = 0;
  const startedAt = performance.now();
  const kit = useTestQueue(queue);
  await trial.test(queue, kit);
  await kit.restore();
  const took = performance.now() - startedAt;
  if (runs !== trial.runs) throw new Error(`${trial.title}: ${runs} runs, and not ${trial.runs}.`);
  return took;
}
