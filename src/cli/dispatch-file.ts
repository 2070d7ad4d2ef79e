import { DoggedError, isDoggedError, messageOf } from '../errors.js';
import type { Blueprint } from '../job/definition.js';
import type { CheckedDispatchOptions } from '../job/options.js';
import type { Outgoing } from '../job/outgoing.js';
import type { QueueCore } from '../queue/core.js';
import { CHARACTERS_A_WRITE, JOBS_A_WRITE } from '../queue/dispatch-line.js';
import { prepare } from '../queue/outgoing.js';
import { lineOf, readJsonLines } from './json-lines.js';
import { withProgress } from './progress.js';
import { Spool } from './spool.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export interface FileTotals {
  dispatched: number;
  duplicates: number;
}

/** No more than one write holds, so that it is stored whole or not at all. */
interface Batch {
  firstLine: number;
  jobs: Outgoing[];
}

/** One job a line. Every line is checked before any is dispatched, and the file is read only once. */
export async function dispatchFile(
  core: QueueCore,
  job: Blueprint,
  options: CheckedDispatchOptions,
  file: string,
): Promise<FileTotals> {
  const spool = await Spool.open<Batch>();
  try {
    for await (const batch of checkedBatches(core, job, options, file)) await spool.add(batch);
    return await withProgress('Dispatched', (show) => send(core, spool.batches(), file, show));
  } finally {
    await spool.close();
  }
}

async function* checkedBatches(
  core: QueueCore,
  job: Blueprint,
  options: CheckedDispatchOptions,
  file: string,
): AsyncGenerator<Batch> {
  let batch: Batch | undefined;
  let characters = 0;
  for await (const { number, value } of readJsonLines(file)) {
    let outgoing: Outgoing;
    try {
      outgoing = await prepare(core.config, job, value, options);
    } catch (cause) {
      throw new DoggedError('invalid_payload', `${lineOf(file, number)}: ${messageOf(cause)}`, { cause });
    }
    characters += outgoing.payloadText.length;
    if (!batch || batch.jobs.length === JOBS_A_WRITE || characters > CHARACTERS_A_WRITE) {
      if (batch) yield batch;
      [batch, characters] = [{ firstLine: number, jobs: [] }, outgoing.payloadText.length];
    }
    batch.jobs.push(outgoing);
  }
  if (batch) yield batch;
}

async function send(
  core: QueueCore,
  batches: AsyncIterable<Batch>,
  file: string,
  show: (count: number) => void,
): Promise<FileTotals> {
  const totals = { dispatched: 0, duplicates: 0 };
  // It stops between writes, so that it can say exactly how far it came.
  const stop = new AbortController();
  for (const signal of STOP_SIGNALS) {
    process.once(signal, () => stop.abort(new DoggedError('invalid_option', `Stopped by ${signal}.`)));
  }
  let nextLine = 1;
  try {
    for await (const { firstLine, jobs } of batches) {
      nextLine = firstLine;
      stop.signal.throwIfAborted();
      for (const { duplicate } of await core.send(jobs)) totals[duplicate ? 'duplicates' : 'dispatched']++;
      show(totals.dispatched);
    }
    return totals;
  } catch (error) {
    if (isDoggedError(error) && totals.dispatched > 0) {
      error.message += `\n${lineOf(file, nextLine)} is where it stopped: every line before it was dispatched.`;
    }
    throw error;
  }
}
