import type { QueueCore } from '../../queue/core.js';
import { EVENT_NAMES } from '../../queue/events.js';
import { isOwnLogger, jsonLogger, type Logger } from '../../queue/logger.js';
import { logAsJson } from './json-records.js';
import { eventLine, terminalLogger } from './lines.js';

export interface OutputStyle {
  /** Otherwise JSON lines. */
  forPeople: boolean;
  /** No line for each attempt. */
  quiet: boolean;
}

export function loggerFor({ forPeople }: OutputStyle): Logger {
  return forPeople ? terminalLogger : jsonLogger('stdout');
}

/** A logger in the config keeps getting every record. A terminal shows the attempts all the same. */
export function attachOutput(core: QueueCore, { forPeople, quiet }: OutputStyle): void {
  if (!isOwnLogger(core.config.logger)) {
    if (forPeople) core.logTo(terminalLogger, false);
    else logAsJson(core, !quiet);
  }
  if (!forPeople || quiet) return;
  for (const name of EVENT_NAMES.filter((each) => each !== 'dispatched')) {
    core.events.on(name, (event) => process.stdout.write(`${eventLine(event)}\n`));
  }
}
