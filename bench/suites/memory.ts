import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command, Option } from 'commander';
import { createQueue, type Queue } from '../../dist/index.js';
import { payloads } from '../features/app.js';
import { COMMAND } from '../harness/command.js';
import { figure, markdownTable } from '../harness/figures.js';
import { type Place, STORE_NAMES, STORES, type StoreName, withStore } from '../harness/stores.js';
import { keyed, plain, probe, retried, type Sample } from '../memory/dogged.config.js';

const CONFIG = join(import.meta.dirname, '../memory/dogged.config.ts');
const SAMPLES = 10;
/** A turn's jobs are dispatched and drained before the next turn's, so that no backlog grows. */
const TURN = 20_000;
const MIX = [
  [keyed, 0.05],
  [retried, 0.01],
  [plain, 0.94],
] as const;

/** The memory of one `dogged work` over a long life. Linux only. */
export async function run(args: string[]): Promise<void> {
  const { store: stores, jobs } = new Command('npm run bench -- memory')
    .addOption(
      new Option('--store <names...>', 'only these').choices(STORE_NAMES).default(STORE_NAMES, 'all'),
    )
    .option('--jobs <count>', `rounded up to a multiple of ${SAMPLES * TURN}`, '5000000')
    .parse(args, { from: 'user' })
    .opts<{ store: StoreName[]; jobs: string }>();
  const header = [
    'Jobs',
    'Seconds',
    "Worker's heap, MB",
    "Worker's RSS, MB",
    "Supervisor's RSS, MB",
    'Jobs kept',
  ];
  for (const store of stores) {
    const rows = await withStore(store, (running) =>
      running.withPlace((place) => measure(place, Number(jobs))),
    );
    console.log(`${STORES[store].title}\n\n${markdownTable(header, rows)}\n`);
  }
}

async function measure({ url, folder }: Place, jobs: number): Promise<string[][]> {
  const log = join(folder, 'work.log');
  const queue = createQueue({ url, namespace: 'bench' });
  await queue.connect();
  const supervisor = spawn(
    process.execPath,
    [COMMAND, 'work', `--config=${CONFIG}`, '--concurrency=100', '--quiet'],
    {
      env: { ...process.env, BENCH_URL: url },
      stdio: ['ignore', openSync(log, 'a'), 'inherit'],
    },
  );
  const exited = once(supervisor, 'exit');
  const startedAt = performance.now();
  const rows: string[][] = [];
  try {
    for (let sent = 0; rows.length < SAMPLES; ) {
      for (let turn = 0; turn < jobs / SAMPLES / TURN; turn++, sent += TURN) await playTurn(queue, sent);
      await queue.wait(await queue.dispatch(probe, undefined));
      const { done, heapUsed, rss } = lastSampleIn(log);
      if (done !== sent)
        throw new Error(`One process should have completed ${sent} jobs, and it counted ${done}.`);
      const megabytes = [heapUsed, rss, residentBytesOf(supervisor.pid!)].map((bytes) => bytes / 1e6);
      const kept = (await queue.stats()).total.completed;
      rows.push([sent, (performance.now() - startedAt) / 1000, ...megabytes, kept].map(figure));
      console.error(rows.at(-1)!.join('  '));
    }
  } finally {
    supervisor.kill();
    await Promise.all([exited, queue.close()]);
  }
  return rows;
}

async function playTurn(queue: Queue, from: number): Promise<void> {
  for (const [job, share] of MIX)
    await queue.dispatchMany(job, payloads(from, Math.round(TURN * share), 200));
  const has = async (state: 'waiting' | 'running'): Promise<boolean> =>
    (await queue.list({ state, limit: 1 })).length > 0;
  // A job that is retried goes back from running to waiting.
  while ((await has('waiting')) || (await has('running')) || (await has('waiting'))) await sleep(50);
}

function lastSampleIn(log: string): Sample {
  return JSON.parse(
    readFileSync(log, 'utf8')
      .split('\n')
      .findLast((line) => line.includes('heapUsed'))!,
  );
}

function residentBytesOf(pid: number): number {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) * 1024;
}
