import {
  type Attributes,
  context,
  diag,
  isSpanContextValid,
  type Link,
  type ProxyTracerProvider,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  type SpanOptions,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import type { Outgoing } from '../job/outgoing.js';
import { type StoredError, storeError } from '../job/stored-error.js';
import type { Awaitable } from '../store/script.js';
import type { Attempt, Conclusion } from '../worker/attempt.js';

// Names and attributes follow OpenTelemetry's conventions for messaging.

/** The W3C form in which an envelope holds its dispatch's span. */
export const TRACEPARENT = /^00-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})$/;

/** Undefined until an SDK is registered, so that nothing is built for spans that nobody would get. */
function currentTracer(): Tracer | undefined {
  return (trace.getTracerProvider() as ProxyTracerProvider).getDelegateTracer('dogged');
}

/** Links a job that gets no span for its sending, such as one of `job.dispatch`, to the span that made it. */
export function noteActiveSpan(envelope: Outgoing['envelope']): void {
  const span = currentTracer() && trace.getActiveSpan();
  if (span) noteSpan(envelope, span);
}

/** Runs `send` at once, and throws at once if it does. The jobs are of one name and one queue. */
export function traceSend<T>(jobs: Awaitable<Outgoing[]>, send: () => Promise<T>): Promise<T> {
  const tracer = currentTracer();
  const span = tracer && start(tracer, 'send', { kind: SpanKind.PRODUCER, attributes: operation('send') });
  if (!span) return send();
  // If the jobs are refused, `send` hears of it too.
  if (jobs instanceof Promise) void jobs.then(describeSending.bind(undefined, span), () => {});
  else describeSending(span, jobs);
  const endAndThrow = (error: unknown): never => {
    end(span, storeError(error));
    throw error;
  };
  try {
    return send().then((result) => {
      end(span, undefined);
      return result;
    }, endAndThrow);
  } catch (error) {
    return endAndThrow(error);
  }
}

/**
 * Each attempt is a trace of its own, since it may run days after the request that dispatched it.
 * Without a tracer it gives nothing, and leaves `run` to the caller.
 */
export function traceAttempt(
  attempt: Attempt,
  run: () => Promise<Conclusion>,
): Promise<Conclusion> | undefined {
  const tracer = currentTracer();
  if (!tracer) return undefined;
  const { stored, envelope } = attempt.job;
  const attributes = {
    ...operation('process'),
    'messaging.destination.name': stored.queue,
    'messaging.message.id': stored.id,
    'messaging.client.id': attempt.host.id,
    'dogged.job.name': envelope.name,
    'dogged.attempt.number': attempt.number,
  };
  const options = { kind: SpanKind.CONSUMER, root: true, attributes, links: linksTo(envelope.trace) };
  const span = start(tracer, `process ${stored.queue}`, options);
  if (!span) return run();
  return context.with(trace.setSpan(ROOT_CONTEXT, span), run).then((conclusion) => {
    span.setAttribute('dogged.attempt.outcome', conclusion.attempt.outcome);
    end(span, conclusion.attempt.error);
    return conclusion;
  });
}

function operation(name: 'send' | 'process'): Attributes {
  return { 'messaging.system': 'dogged', 'messaging.operation.name': name, 'messaging.operation.type': name };
}

function describeSending(span: Span, jobs: readonly Outgoing[]): void {
  const [first] = jobs;
  if (!first) return;
  span.updateName(`send ${first.queue}`).setAttributes({
    'messaging.destination.name': first.queue,
    'dogged.job.name': first.envelope.name,
    ...(jobs.length > 1
      ? { 'messaging.batch.message_count': jobs.length }
      : { 'messaging.message.id': first.id }),
  });
  for (const { envelope } of jobs) noteSpan(envelope, span);
}

function noteSpan(envelope: Outgoing['envelope'], span: Span): void {
  const ids = span.spanContext();
  if (!isSpanContextValid(ids)) return;
  const flags = ids.traceFlags.toString(16).padStart(2, '0');
  envelope.trace = `00-${ids.traceId}-${ids.spanId}-${flags}`.toLowerCase();
}

function linksTo(traceparent: string | undefined): Link[] {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(traceparent ?? '') ?? [];
  if (!traceId || !spanId || !flags) return [];
  return [{ context: { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true } }];
}

function start(tracer: Tracer, name: string, options: SpanOptions): Span | undefined {
  return harmlessly(() => tracer.startSpan(name, options));
}

// Starting and ending a span run the application's own processors, whose faults must not become the job's.
function harmlessly<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    diag.error('Dogged could not record a span.', error);
    return undefined;
  }
}

function end(span: Span, error: StoredError | undefined): void {
  if (error) {
    span
      .setAttribute('error.type', error.name)
      .setStatus({ code: SpanStatusCode.ERROR, message: error.message });
    span.recordException(error);
  }
  harmlessly(() => span.end());
}
