import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command, Option } from 'commander';
import { createQueue, defineJob, type JobInfo, type Queue } from '../../dist/index.js';
import { COMMAND } from '../harness/command.js';
import { figure, markdownTable, median } from '../harness/figures.js';
import { type Place, STORE_NAMES, STORES, type StoreName, withStore } from '../harness/stores.js';

const CONFIG = join(import.meta.dirname, '../workers/dogged.config.ts');
const IDLE_MS = 10_000;
const probe = defineJob<string>({ name: 'probe' });

interface Running {
  pid: number;
  /** Gives the pid of the process in which the first job has started. */
  started: Promise<number>;
  stop(): Promise<unknown>;
}

type Measure = (queue: Queue, work: (...flags: string[]) => Running) => Promise<number>;

const MEASURES: Record<string, [title: string, measure: Measure]> = {
  start: ['From `dogged work` to its first job, ms', firstJob],
  crash: ['From SIGKILL of a process until its job is due again, ms', afterKill],
  idle: ['An idle worker and its supervisor, % of a core', idle(0)],
  parked: ['The same beside 100,000 parked jobs', idle(100_000)],
  sleeps: ['A 3 s timeout of a job that sleeps, ms', timeout('sleeps')],
  once: ['The same under `--once`', timeout('sleeps', '--once')],
  spins: ['A 3 s timeout of `while (true)`, ms', timeout('spins')],
  execSync: ['A 3 s timeout of `execSync`, ms', timeout('execSync')],
};

/** How soon, and at what cost, `dogged work` does what it promises. Linux only. */
export async function run(args: string[]): Promise<void> {
  const names = Object.keys(MEASURES);
  const { store: stores, row: rows } = new Command('npm run bench -- workers')
    .addOption(
      new Option('--store <names...>', 'only these').choices(STORE_NAMES).default(STORE_NAMES, 'all'),
    )
    .addOption(new Option('--row <names...>', 'only these').choices(names).default(names, 'all'))
    .parse(args, { from: 'user' })
    .opts<{ store: StoreName[]; row: string[] }>();
  const table = rows.map((row) => [MEASURES[row]![0]]);
  for (const store of stores) {
    await withStore(store, async (running) => {
      for (const [index, row] of rows.entries()) {
        table[index]!.push(figure(await running.withPlace((place) => measureIn(place, MEASURES[row]![1]))));
      }
    });
  }
  console.log(markdownTable(['', ...stores.map((store) => STORES[store].title)], table));
}

async function measureIn({ url }: Place, measure: Measure): Promise<number> {
  const queue = createQueue({ url, namespace: 'bench' });
  const workers: Running[] = [];
  function work(...flags: string[]): Running {
    const child = spawn(process.execPath, [COMMAND, 'work', `--config=${CONFIG}`, '--quiet', ...flags], {
      env: { ...process.env, BENCH_URL: url },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const exited = once(child, 'exit');
    const started = new Promise<number>((resolve) => {
      createInterface({ input: child.stdout }).on('line', (line) => {
        if (line.includes('startedIn')) resolve(JSON.parse(line).startedIn);
      });
    });
    workers.push({ pid: child.pid!, started, stop: () => (child.kill(), exited) });
    return workers.at(-1)!;
  }
  try {
    return await measure(queue, work);
  } finally {
    await Promise.all(workers.map((worker) => worker.stop()));
    await queue.close();
  }
}

async function firstJob(...[queue, work]: Parameters<Measure>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < 5; round++) {
    await queue.dispatch(probe, 'returns');
    const startedAt = performance.now();
    const worker = work();
    await worker.started;
    times.push(performance.now() - startedAt);
    await worker.stop();
  }
  return median(times);
}

async function afterKill(...[queue, work]: Parameters<Measure>): Promise<number> {
  const { id } = await queue.dispatch(probe, 'sleeps', { tries: 2 });
  const pid = await work().started;
  await sleep(1000);
  const killedAt = performance.now();
  process.kill(pid, 'SIGKILL');
  await until(queue, id, (job) => job.state === 'scheduled');
  return performance.now() - killedAt;
}

function timeout(way: string, ...flags: string[]): Measure {
  return async (queue, work) => {
    const { id } = await queue.dispatch(probe, way);
    await work(...flags).started;
    const startedAt = performance.now();
    await until(queue, id, (job) => job.attempts[0]?.outcome === 'timed_out');
    return performance.now() - startedAt;
  };
}

function idle(parked: number): Measure {
  return async (queue, work) => {
    await queue.dispatchMany(
      defineJob({ name: 'limited' }),
      Array.from({ length: parked }, () => null),
    );
    // Behind them all, so that they are parked when it starts.
    await queue.dispatch(probe, 'returns', { priority: -1 });
    const worker = work('--concurrency=200');
    const pids = [worker.pid, await worker.started];
    // The collections that follow a start, or a burst of work, are not idling.
    await sleep(IDLE_MS);
    const before = processorMs(pids);
    await sleep(IDLE_MS);
    return (100 * (processorMs(pids) - before)) / IDLE_MS;
  };
}

function processorMs(pids: number[]): number {
  const threads = pids.flatMap((pid) =>
    readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}`),
  );
  return threads.reduce(
    (sum, thread) => sum + Number.parseInt(readFileSync(`${thread}/schedstat`, 'utf8')) / 1e6,
    0,
  );
}

async function until(queue: Queue, id: string, holds: (job: JobInfo) => boolean): Promise<void> {
  while (!holds((await queue.get(id))!)) await sleep(10);
}
