import { styleText } from 'node:util';
import { WHY_FAILED } from '../../inspect/words.js';
import type { LogLevel } from '../../job/context.js';
import { formatDuration } from '../../job/duration.js';
import type { Outcome } from '../../job/ledger.js';
import type { StoredError } from '../../job/stored-error.js';
import type { JobEvent } from '../../queue/events.js';
import type { Logger } from '../../queue/logger.js';
import { readableJson } from '../readable-json.js';
import { printable, printableLines } from '../terminal.js';

type Colour = Parameters<typeof styleText>[0];

const WHY_AGAIN: Partial<Record<Outcome, string>> = {
  timed_out: 'timed out',
  crashed: 'crashed',
  lease_lost: 'lease lost',
  interrupted: 'interrupted',
};

const LEVEL_COLOURS: Record<LogLevel, Colour> = { debug: 'dim', info: 'blue', warn: 'yellow', error: 'red' };

/** The line that a terminal shows as an attempt starts or ends. */
export function eventLine(event: JobEvent): string {
  const [colour, status, detail] = describe(event);
  const attempt = event.attempt === undefined ? '' : ` #${event.attempt}`;
  const job = `${printable(event.name)} ${paint('dim', printable(event.id) + attempt)}`;
  return `${clock(event.at)} ${job} ${paint(colour, status)}${detail ? ` ${printable(detail).slice(0, 300)}` : ''}`;
}

function describe({
  event,
  at,
  dueAt,
  durationMs,
  outcome,
  cause,
  error,
}: JobEvent): [Colour, string, string?] {
  const wait = dueAt && dueAt > at ? `in ${formatDuration(dueAt.getTime() - at.getTime())}` : 'now';
  const because = (reason: string | undefined): string =>
    [reason && `(${reason})`, error?.message].filter(Boolean).join(' ');
  switch (event) {
    case 'started':
      return ['cyan', 'RUNNING'];
    case 'completed':
      return ['green', 'DONE', formatDuration(durationMs ?? 0)];
    case 'retrying':
      return ['yellow', `RETRY ${wait}`, because(outcome && WHY_AGAIN[outcome])];
    case 'released':
    case 'snoozed':
      return ['yellow', event.toUpperCase(), `due again ${wait}`];
    case 'failed':
      return ['red', 'FAILED', because(cause && `${cause}: ${WHY_FAILED[cause]}`)];
    default:
      return ['magenta', event.toUpperCase()];
  }
}

function logMethod(level: LogLevel): Logger[LogLevel] {
  return (fields, message = '') => {
    const {
      id,
      name,
      error,
      err,
      queue,
      queues,
      operationKey,
      transportId,
      attempt,
      worker,
      store,
      url,
      code,
      ...own
    } = fields as Record<string, unknown>;
    const job = typeof id === 'string' ? `${printable(String(name))} ${paint('dim', printable(id))} ` : '';
    const more = Object.keys(own).length > 0 ? ` ${paint('dim', printable(readableJson(own)))}` : '';
    const thrown = (error ?? err) as Partial<StoredError> | undefined;
    const trace = thrown
      ? `\n${printableLines(String(thrown.stack ?? thrown.message ?? readableJson(thrown)))}`
      : '';
    const label = paint(LEVEL_COLOURS[level], level.toUpperCase());
    process.stdout.write(`${clock(new Date())} ${job}${label} ${printableLines(message)}${more}${trace}\n`);
  };
}

/** Log records as lines for people, without the fields that every record has. */
export const terminalLogger: Logger = {
  debug: () => {},
  info: logMethod('info'),
  warn: logMethod('warn'),
  error: logMethod('error'),
};

function clock(at: Date): string {
  return paint('dim', at.toTimeString().slice(0, 8));
}

function paint(colour: Colour, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(colour, text) : text;
}
