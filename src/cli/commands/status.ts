import type { Command } from 'commander';
import { JOB_STATES } from '../../inspect/job-info.js';
import { describeLimit, type LimitInfo, limitsOf } from '../../inspect/limits.js';
import { type Counts, type Stats, statsOf } from '../../inspect/stats.js';
import { counted, figure } from '../../inspect/words.js';
import { liveWorkers, type WorkerInfo } from '../../inspect/workers.js';
import { type Cell, print, printJson, printTable } from '../output.js';
import { inColourOf } from '../phrases.js';
import { printable } from '../terminal.js';
import { withQueue } from '../with-queue.js';

const LIMITS_SHOWN = 10;

export function addCommand(program: Command): void {
  program
    .command('status')
    .description('count the jobs of each queue, by state')
    .option('--json', 'print JSON')
    .action(({ json }: { json?: boolean }, command: Command) =>
      withQueue(command, async ({ core }) => {
        const [stats, workers, { limits }] = await Promise.all([
          statsOf(core),
          liveWorkers(core),
          core.store().then(limitsOf),
        ]);
        const holding = limits.filter(
          (limit) => limit.waiting > 0 || (limit.kind === 'breaker' && limit.isFull),
        );
        // A process that runs one job alone takes no jobs from a queue.
        const takers = workers.filter((worker) => worker.kind !== 'alone');
        if (json) return printJson({ ...stats, workers: takers.length, limits: holding });
        printStatus(stats, takers);
        printLimits(holding);
      }),
    );
}

function printStatus({ total, queues, sqs }: Stats, workers: readonly WorkerInfo[]): void {
  const served = new Set(workers.flatMap((worker) => worker.queues.map((queue) => queue.name)));
  const rows = queues.map((queue): Cell[] => {
    const isStranded = queue.waiting + queue.scheduled > 0 && !served.has(queue.name);
    const note = queue.paused ? 'paused' : isStranded ? 'no worker' : '';
    return [queue.name, ...cellsOf(queue, queue.inSqs !== undefined), { text: note, style: 'yellow' }];
  });
  if (queues.length > 1)
    rows.push([{ text: 'Total', style: 'bold' }, ...cellsOf(total, sqs !== undefined), '']);
  if (queues.length === 0) print('There are no jobs.');
  else printTable(['QUEUE', ...JOB_STATES.map((state) => state.toUpperCase()), ''], rows);
  if (sqs)
    print(
      `\n~ ${figure(sqs.waiting)} of the waiting jobs are in SQS, whose counts are approximate and can lag by a minute.`,
    );
  for (const error of sqs?.errors ?? []) print(error);
  print(
    workers.length > 0
      ? `\n${counted(workers.length, 'worker')} running.`
      : '\nNo worker is running. Start one with "dogged work".',
  );
}

function printLimits(limits: readonly LimitInfo[]): void {
  for (const limit of limits.slice(0, LIMITS_SHOWN)) {
    const opens = limit.opensAt ? `, until ${limit.opensAt.toISOString()}` : '';
    const held = limit.waiting > 0 ? counted(limit.waiting, 'job') : 'New jobs will be';
    print(printable(`${held} held back by ${describeLimit(limit)}${opens}.`));
  }
  if (limits.length > LIMITS_SHOWN)
    print(`--json lists ${counted(limits.length - LIMITS_SHOWN, 'more limit')}.`);
}

function cellsOf(counts: Counts, hasSqs: boolean): Cell[] {
  return JOB_STATES.map((state) => {
    const text = `${hasSqs && state === 'waiting' ? '~' : ''}${figure(counts[state])}`.padStart(state.length);
    return counts[state] > 0 ? inColourOf(state, text) : { text, style: 'dim' };
  });
}
