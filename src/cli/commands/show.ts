import { inspect } from 'node:util';
import type { Command } from 'commander';
import { type AttemptInfo, existingJob, type JobInfo } from '../../inspect/job-info.js';
import { errorLine } from '../../inspect/words.js';
import { formatDuration } from '../../job/duration.js';
import type { StoredError } from '../../job/stored-error.js';
import { type Cell, print, printJson, printTable, styled } from '../output.js';
import { fromNow, inColourOf } from '../phrases.js';
import { withQueue } from '../with-queue.js';

export function addCommand(program: Command): void {
  program
    .command('show')
    .description('show one job, with its payload, its attempts and its last error')
    .argument('<id>', "the job's id")
    .option('--json', 'print JSON')
    .action((id: string, { json }: { json?: boolean }, command: Command) =>
      withQueue(command, async ({ core }) => {
        const job = await existingJob(core, id);
        if (json) await printJson(job);
        else printJob(job, core.now());
      }),
    );
}

function printJob(job: JobInfo, now: number): void {
  const time = (date: Date | undefined): Cell => date && `${date.toISOString()} (${fromNow(date, now)})`;
  const facts = Object.entries<Cell>({
    Job: job.name,
    Id: job.id,
    State: inColourOf(job.state, job.cause ? `${job.state} (cause: ${job.cause})` : job.state),
    Queue: job.queue,
    Priority: job.priority,
    Operation: job.operationKey,
    Tags: job.tags.join(', '),
    Dispatched: time(job.dispatchedAt),
    Due: time(job.dueAt),
    Deadline: time(job.deadline),
    Ended: time(job.finishedAt),
  });
  printTable(
    [],
    facts.filter(([, value]) => value).map(([text, value]) => [{ text, style: 'bold' }, value]),
  );

  if (job.encrypted && job.payload === undefined)
    printSection('Payload', 'Encrypted with a key that the config lacks.');
  for (const [title, value] of Object.entries({
    Payload: job.payload,
    Progress: job.progress,
    Result: job.result,
  })) {
    if (value !== undefined) printSection(title, inspect(value, { depth: null }));
  }
  if (job.attempts.length > 0) {
    print('');
    printTable(
      ['ATTEMPT', 'STARTED', 'TOOK', 'OUTCOME', 'WORKER', 'ERROR'],
      job.attempts.map((attempt) => attemptRow(attempt, now)),
    );
  }
  if (job.error) printSection('Last error', withCauses(job.error));
}

function attemptRow(
  { number, startedAt, endedAt, outcome, worker, error }: AttemptInfo,
  now: number,
): Cell[] {
  const took = formatDuration(Math.max(0, (endedAt?.getTime() ?? now) - startedAt.getTime()));
  return [number, fromNow(startedAt, now), took, outcome ?? 'running', worker, error && errorLine(error, 60)];
}

function withCauses({ name, message, stack, cause }: StoredError): string {
  // A stack is taken when the error is made, and lacks a message that was set later.
  const own = stack?.includes(message) ? stack : `${name}: ${message}\n${stack ?? ''}`.trimEnd();
  return cause ? `${own}\nCaused by ${withCauses(cause)}` : own;
}

function printSection(title: string, text: string): void {
  process.stdout.write(`\n${styled('bold', title)}\n`);
  print(text.replace(/^/gm, '  '));
}
