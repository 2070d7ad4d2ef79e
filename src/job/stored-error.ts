import { inspect, types } from 'node:util';
import { codesOf, type ErrorCodes } from './error-codes.js';

/** What is kept of a thrown value. Other fields are left out: an HTTP client's error holds its credentials. */
export interface StoredError extends ErrorCodes {
  name: string;
  message: string;
  stack?: string;
  cause?: StoredError;
}

const LONGEST_MESSAGE = 2000;
const LONGEST_STACK = 6000;
const MOST_CAUSES = 4;

/** Takes anything that a handler can throw, and never throws. */
export function storeError(thrown: unknown, causesLeft: number = MOST_CAUSES): StoredError {
  try {
    if (!(thrown instanceof Error || types.isNativeError(thrown)))
      return { name: 'NonError', message: describe(thrown), ...codesOf(thrown) };
    const { name, message, stack, cause } = thrown;
    const stored: StoredError = { name: clip(describe(name), 100), message: describe(message) };
    if (typeof stack === 'string') stored.stack = clipStack(stack, message, stored.message);
    Object.assign(stored, codesOf(thrown));
    const inner: unknown = cause ?? (thrown instanceof AggregateError ? thrown.errors[0] : undefined);
    if (inner !== undefined && inner !== thrown && causesLeft > 0)
      stored.cause = storeError(inner, causesLeft - 1);
    return stored;
  } catch {
    return { name: 'NonError', message: 'The thrown value could not be read.' };
  }
}

export function reviveError({ cause, ...fields }: StoredError): Error {
  const error = new Error(fields.message, cause && { cause: reviveError(cause) });
  return Object.assign(error, { stack: `${fields.name}: ${fields.message}` }, fields);
}

function describe(value: unknown): string {
  if (typeof value === 'string') return clip(value, LONGEST_MESSAGE);
  return clip(inspect(value, { depth: 1, maxStringLength: 200, maxArrayLength: 10 }), LONGEST_MESSAGE);
}

// A stack begins with the message, and a long one must not push out the frames.
function clipStack(stack: string, message: unknown, clippedMessage: string): string {
  const isLong = typeof message === 'string' && message.length > LONGEST_MESSAGE;
  return clip(isLong ? stack.replace(message, () => clippedMessage) : stack, LONGEST_STACK);
}

function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length)}… (${text.length - length} more characters)`;
}
