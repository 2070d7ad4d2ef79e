import { type Command, Option } from 'commander';
import type { RetryOptions, RetryResult } from '../../inspect/failed/failed-jobs.js';
import { counted } from '../../inspect/words.js';
import { addFilterFlags, type FilterFlags, selectionOf } from '../failed-flags.js';
import { printGroups, printResult } from '../failed-output.js';
import { asNumber } from '../flags.js';
import { parseJson } from '../../job/parse-json.js';
import { timeCell } from '../phrases.js';
import { withProgress } from '../progress.js';
import { withQueue } from '../with-queue.js';

interface RetryFlags extends FilterFlags, Pick<RetryOptions, 'dryRun' | 'limit' | 'rate' | 'toQueue'> {
  payload?: string;
  effect?: 'happened' | 'not-happened';
  effectResult?: string;
}

export function addCommand(program: Command): void {
  addFilterFlags(program.command('retry'))
    .alias('queue:retry')
    .description('queue failed jobs again, each once, with their ids and histories')
    .argument('[ids...]', 'the ids of failed jobs, or "all"')
    .option('--dry-run', 'change nothing, and say what would happen')
    .option('--limit <count>', 'replay at most this many, those that failed first', asNumber)
    .option('--rate <rate>', 'spread their due times, as in 50/s; it holds after the command has ended')
    .option('--to-queue <name>', 'put them on another queue')
    .option('--payload <json>', 'for one job: a payload in place of its own')
    .addOption(
      new Option('--effect <verdict>', 'settle an uncertain effect').choices(['happened', 'not-happened']),
    )
    .option('--effect-result <json>', 'for one job whose effect happened: what job.effect gives')
    .option('--json', 'print the result as JSON')
    .action((ids: string[], flags: RetryFlags, command: Command) => {
      const selection = selectionOf(ids, flags, command);
      const { dryRun, limit, rate, toQueue } = flags;
      const options = {
        dryRun,
        limit,
        rate,
        toQueue,
        payload: jsonOf('--payload', flags.payload),
        effect: effectOf(flags, command),
      };
      return withQueue(command, async ({ queue }) => {
        const result = await withProgress(dryRun ? 'Found' : 'Replayed', (show) =>
          queue.failed.retry(selection, { ...options, onProgress: ({ retried }) => show(retried) }),
        );
        if (result.groups?.length && !flags.json) printGroups(result.groups);
        await printResult(result, summaryOf(result, flags), flags.json);
      });
    });
}

function effectOf({ effect, effectResult }: RetryFlags, command: Command): RetryOptions['effect'] {
  const result = jsonOf('--effect-result', effectResult);
  if (effect) return { happened: effect === 'happened', result };
  return result === undefined
    ? undefined
    : command.error('--effect-result needs --effect happened. Add that.');
}

function summaryOf({ retried, lastDueAt }: RetryResult, { dryRun, rate }: RetryFlags): string {
  const done = `${dryRun ? 'Would replay' : 'Replayed'} ${counted(retried, 'job')}`;
  return rate && lastDueAt ? `${done} at ${rate}, the last due at ${timeCell(lastDueAt)} UTC.` : `${done}.`;
}

function jsonOf(flag: string, text: string | undefined): unknown {
  return text === undefined
    ? text
    : parseJson(text, flag, `Quote it for the shell, as in ${flag} '{"id": 57}'.`);
}
