import { inspect } from 'node:util';
import type { Command } from 'commander';
import type { BatchInfo } from '../../inspect/batches.js';
import { findById, unknownId } from '../../inspect/by-id.js';
import type { ChainInfo } from '../../inspect/chains.js';
import { type AttemptInfo, infoOf, type JobInfo, payloadProblem } from '../../inspect/job-info.js';
import { describeLink, describeMembers } from '../../inspect/why/composition.js';
import { errorLine } from '../../inspect/words.js';
import { formatDuration } from '../../job/duration.js';
import type { StoredError } from '../../job/stored-error.js';
import { type Cell, print, printJson, printTable, styled } from '../output.js';
import { fromNow, inColourOf } from '../phrases.js';
import { withQueue } from '../with-queue.js';

export function addCommand(program: Command): void {
  program
    .command('show')
    .description('show one job, with its payload, its attempts and its last error; or a chain or a batch')
    .argument('<id>', 'the id of a job, a chain or a batch')
    .option('--json', 'print JSON')
    .action((id: string, { json }: { json?: boolean }, command: Command) =>
      withQueue(command, async ({ core }) => {
        const found = await findById(core, id);
        if (!found) throw unknownId(core, id);
        if ('chain' in found) return json ? printJson(found.chain) : printChain(found.chain, core.now());
        if ('batch' in found) return json ? printJson(found.batch) : printBatch(found.batch, core.now());
        const job = infoOf(core, found.job);
        return json ? printJson(job) : printJob(job, payloadProblem(core, found.job), core.now());
      }),
    );
}

function printFacts(facts: Record<string, Cell | Date>, now: number): void {
  const rows = Object.entries(facts)
    .filter(([, value]) => value)
    .map(([text, value]): Cell[] => [
      { text, style: 'bold' },
      value instanceof Date ? `${value.toISOString()} (${fromNow(value, now)})` : value,
    ]);
  printTable([], rows);
}

function printChain(chain: ChainInfo, now: number): void {
  const { id, state, createdAt, endedAt } = chain;
  printFacts(
    { Chain: id, State: inColourOf(state), Link: describeLink(chain), Begun: createdAt, Ended: endedAt },
    now,
  );
}

function printBatch(batch: BatchInfo, now: number): void {
  const { id, name, state, chainId, createdAt, finishedAt } = batch;
  const facts = {
    Batch: id,
    Name: name,
    State: inColourOf(state === 'adding' ? 'running' : state, state),
    Holds: describeMembers(batch),
    Duplicates: batch.duplicates,
    Chain: chainId,
    Begun: createdAt,
    Ended: finishedAt,
  };
  printFacts(facts, now);
}

function printJob(job: JobInfo, problem: string | undefined, now: number): void {
  const facts = {
    Job: job.name,
    Id: job.id,
    State: inColourOf(job.state, job.cause ? `${job.state} (cause: ${job.cause})` : job.state),
    Queue: job.queue,
    Priority: job.priority,
    Operation: job.operationKey,
    Tags: job.tags.join(', '),
    Batch: job.batchId,
    Chain: job.chainId,
    Dispatched: job.dispatchedAt,
    Due: job.dueAt,
    Deadline: job.deadline,
    Ended: job.finishedAt,
  };
  printFacts(facts, now);

  if (problem) printSection('Payload', problem);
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
