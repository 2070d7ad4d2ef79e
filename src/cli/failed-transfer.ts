import { open, rm } from 'node:fs/promises';
import { DoggedError, messageOf } from '../errors.js';
import { exportFailed } from '../inspect/failed/export.js';
import { importFailed, type Lines } from '../inspect/failed/import.js';
import type { IncomingJob } from '../inspect/failed/incoming-line.js';
import { counted, figure } from '../inspect/words.js';
import type { QueueCore } from '../queue/core.js';
import { type FilterFlags, filterOf } from './failed-flags.js';
import { printResult, printSkips } from './failed-output.js';
import { lineOf, readJsonLines } from './json-lines.js';
import { printJson } from './output.js';
import { withProgress } from './progress.js';
import { Spool } from './spool.js';

/** With `-`, to standard output. */
export async function exportTo(file: string, core: QueueCore, flags: FilterFlags): Promise<void> {
  if (file === '-') {
    const result = await exportFailed(core, filterOf(flags), async (lines) => {
      for (const line of lines) await printJson(line);
    });
    return printSkips(result);
  }
  // An earlier export may be all that is left of its jobs, and payloads are for their owner to read.
  const output = await open(file, 'wx', 0o600).catch((cause: unknown) => {
    const message = `Could not make ${file} (${messageOf(cause)}). Name a new file in a folder that exists.`;
    throw new DoggedError('invalid_option', message, { cause });
  });
  try {
    const result = await exportFailed(core, filterOf(flags), (lines) =>
      output.appendFile(lines.map((line) => `${JSON.stringify(line)}\n`).join('')),
    );
    await printResult(result, `Exported ${counted(result.exported, 'failed job')}.`, flags.json);
  } catch (error) {
    await rm(file);
    throw error;
  } finally {
    await output.close();
  }
}

/** With `-`, from standard input. */
export async function importFrom(file: string, core: QueueCore, flags: FilterFlags): Promise<void> {
  async function* lines(): Lines {
    for await (const { number, value } of readJsonLines(file)) yield { subject: lineOf(file, number), value };
  }
  const spool = await Spool.open<IncomingJob[]>();
  const result = await withProgress('Imported', (show) => importFailed(core, lines(), spool, show)).finally(
    () => spool.close(),
  );
  const known = result.known > 0 ? `, and left out ${figure(result.known)} that the store has already` : '';
  await printResult(result, `Imported ${counted(result.imported, 'failed job')}${known}.`, flags.json);
}
