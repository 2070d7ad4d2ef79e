import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { createQueue } from '../../dist/index.js';
import { coreOf } from '../../dist/queue/core.js';
import { seed, seededId } from '../dashboard/seed.js';
import { payloads } from '../features/app.js';
import { COMMAND } from '../harness/command.js';
import { figure, markdownTable, median } from '../harness/figures.js';
import { type Place, STORE_NAMES, STORES, type StoreName, withStore } from '../harness/stores.js';

const CONFIG = join(import.meta.dirname, '../commands/dogged.config.ts');
const LINES = 10_000;

/** Of every ten seeded jobs the first is waiting and the seventh has failed. Each round has a ten of its own. */
const IDS: Record<string, (round: number) => string> = {
  WAITING: (round) => seededId(500 + 10 * round),
  FAILED: (round) => seededId(506 + 10 * round),
};

// Those that add jobs come last, so that the small store stays small.
const COMMANDS = [
  '--version',
  'status',
  'jobs',
  'jobs --state completed',
  'failed',
  'failed --group',
  'show FAILED',
  'why WAITING',
  'why FAILED',
  'workers',
  'doctor',
  'retry FAILED',
  'cancel WAITING',
  'work --once --queue queue-0',
  'dispatch job-0 {}',
  `dispatch job-0 --file ${LINES}.jsonl`,
];

/** How long each command takes, from its start to its exit, on a small and on a large store. */
export async function run(args: string[]): Promise<void> {
  const options = new Command('npm run bench -- commands')
    .addOption(
      new Option('--store <names...>', 'only these').choices(STORE_NAMES).default(STORE_NAMES, 'all'),
    )
    .option('--jobs <counts...>', 'in the store, at least 1000', ['1000', '1000000'])
    .option('--rounds <count>', 'runs of each command', '3')
    .parse(args, { from: 'user' })
    .opts<{ store: StoreName[]; jobs: string[]; rounds: string }>();
  for (const store of options.store) {
    const columns: number[][] = [];
    await withStore(store, async (running) => {
      for (const jobs of options.jobs)
        columns.push(
          await running.withPlace((place) => measure(place, Number(jobs), Number(options.rounds))),
        );
    });
    const header = [
      `${STORES[store].title}, ms`,
      ...options.jobs.map((jobs) => `${figure(Number(jobs))} jobs`),
    ];
    const rows = COMMANDS.map((line, index) => [
      `\`${line}\``,
      ...columns.map((times) => figure(times[index]!)),
    ]);
    console.log(`${markdownTable(header, rows)}\n`);
  }
}

async function measure(place: Place, jobs: number, rounds: number): Promise<number[]> {
  const queue = createQueue({ url: place.url });
  await seed(await coreOf(queue)!.store(), jobs);
  await queue.close();
  const lines = payloads(0, LINES, 200).map((payload) => `${JSON.stringify(payload)}\n`);
  writeFileSync(join(place.folder, `${LINES}.jsonl`), lines.join(''));
  // The config's compile cache is warm, as it is after a project's first command.
  await timeOf(place, ['workers']);

  const medians: number[] = [];
  for (const line of COMMANDS) {
    const times: number[] = [];
    for (let round = 0; round < rounds; round++)
      times.push(
        await timeOf(
          place,
          line.split(' ').map((word) => IDS[word]?.(round) ?? word),
        ),
      );
    medians.push(median(times));
  }
  return medians;
}

function timeOf({ url, folder }: Place, words: string[]): Promise<number> {
  const options = { cwd: folder, env: { ...process.env, BENCH_URL: url } };
  const startedAt = performance.now();
  return new Promise((resolve, reject) => {
    execFile(process.execPath, [COMMAND, `--config=${CONFIG}`, ...words], options, (error, _, stderr) => {
      // The doctor exits with 1 when it has findings, such as that no worker runs.
      if (error && (words[0] !== 'doctor' || stderr !== '')) reject(error);
      else resolve(performance.now() - startedAt);
    });
  });
}
