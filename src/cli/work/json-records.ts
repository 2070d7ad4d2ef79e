import type { QueueCore } from '../../queue/core.js';
import { logEvents } from '../../queue/event-log.js';
import { EVENT_NAMES, type JobEvent } from '../../queue/events.js';
import { jsonLogger, utcText } from '../../queue/logger.js';
import { LineWriter } from './line-writer.js';

const NEEDS_ESCAPING = /[^ !#-[\]-~]/;

/**
 * JSON lines on standard output. A logger and a write for each record would cost half as much as a short job, so
 * the two records that nearly every job has are put together here, and those of completed jobs share a write.
 * A start is written at once, because its handler may be what kills the process.
 */
export function logAsJson(core: QueueCore, withEvents: boolean): void {
  const writer = new LineWriter(1);
  core.logTo(jsonLogger(writer), false);
  if (!withEvents) return;
  const { events, log } = core;
  const { kind } = core.config.store;
  events.on('started', (event) => writer.write(attemptLine(event, kind)));
  events.on('completed', (event) => writer.writeSoon(attemptLine(event, kind)));
  const others = EVENT_NAMES.filter((name) => name !== 'started' && name !== 'completed');
  logEvents(events, log, () => kind, others);
  // A listener of the application's may end the process.
  process.on('exit', () => writer.flush());
}

/** What `logEvents` gives a JSON logger for a start or a completion. */
function attemptLine(event: JobEvent, store: string): string {
  const { transportId, operationKey, attempt, worker, waitedMs, outcome, durationMs } = event;
  return (
    `{"level":"info","time":"${utcText(Date.now())}","event":"${event.event}","id":${quoted(event.id)}` +
    (transportId === undefined ? '' : `,"transportId":${quoted(transportId)}`) +
    `,"name":${quoted(event.name)},"queue":${quoted(event.queue)}` +
    (operationKey === undefined ? '' : `,"operationKey":${quoted(operationKey)}`) +
    (worker === undefined ? '' : `,"attempt":${attempt},"worker":${quoted(worker)}`) +
    `,"store":"${store}","at":"${utcText(event.at.getTime())}"` +
    (waitedMs === undefined ? '' : `,"waitedMs":${waitedMs}`) +
    (outcome === undefined ? '' : `,"outcome":"${outcome}","durationMs":${durationMs}`) +
    `,"msg":"Job ${event.event}."}\n`
  );
}

function quoted(text: string): string {
  return NEEDS_ESCAPING.test(text) ? JSON.stringify(text) : `"${text}"`;
}
