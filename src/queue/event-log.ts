import { EVENT_NAMES, type EventName, type Events, type JobEvent } from './events.js';
import { type Logger, utcText } from './logger.js';

const SEE_THE_JOB = 'A value was refused. "dogged show" gives the reason.';

/** Writes a record for each dispatch, start and end. Gives the function that stops it. */
export function logEvents(
  events: Events,
  log: Logger,
  store: () => string,
  names: readonly EventName[] = EVENT_NAMES,
): () => void {
  const stops = names.map((name) => {
    const level = name === 'failed' ? 'error' : name === 'retrying' ? 'warn' : 'info';
    const message = `Job ${name}.`;
    return events.on(name, (event) => log[level](recordOf(event, store()), message));
  });
  return () => {
    for (const stop of stops) stop();
  };
}

// Field by field, so that every record has one shape and holds only what is named here.
function recordOf(event: JobEvent, store: string): object {
  const { error, cause } = event;
  return {
    event: event.event,
    id: event.id,
    transportId: event.transportId,
    name: event.name,
    queue: event.queue,
    operationKey: event.operationKey,
    attempt: event.attempt,
    worker: event.worker,
    store,
    at: utcText(event.at.getTime()),
    waitedMs: event.waitedMs,
    outcome: event.outcome,
    durationMs: event.durationMs,
    dueAt: event.dueAt?.toISOString(),
    cause,
    // A schema's complaint may quote the payload.
    error: cause === 'invalid_payload' ? error && { name: error.name, message: SEE_THE_JOB } : error,
  };
}
