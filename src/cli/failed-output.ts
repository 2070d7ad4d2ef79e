import type { FailedGroup } from '../inspect/failed/groups.js';
import type { SkipReport } from '../inspect/failed/skips.js';
import { counted, shortened } from '../inspect/words.js';
import { print, printJson, printTable, remark } from './output.js';
import { timeCell } from './phrases.js';

const LONGEST_ERROR = 100;

export function errorCell(text: string): string {
  return shortened(text, LONGEST_ERROR);
}

export function printGroups(groups: readonly FailedGroup[]): void {
  printTable(
    ['GROUP', 'COUNT', 'JOB', 'FIRST (UTC)', 'LAST (UTC)', 'ERROR'],
    groups.map(({ key, count, name, firstAt, lastAt, error }) => [
      key,
      count,
      name,
      timeCell(firstAt),
      timeCell(lastAt),
      errorCell(error),
    ]),
  );
}

export async function printResult(
  result: SkipReport,
  summary: string,
  json: boolean | undefined,
): Promise<void> {
  if (json) await printJson(result);
  else print(summary);
  printSkips(result);
}

/** If any job was left as it was, the exit code is 1. */
export function printSkips({ skipped, skips }: SkipReport): void {
  if (skipped > 0) process.exitCode = 1;
  const lines = skips.map(({ id, message }) => `Skipped ${id}: ${message}`);
  if (skipped > skips.length) lines.push(`Skipped ${counted(skipped - skips.length, 'more job')}.`);
  for (const line of lines) remark(line);
}
