import { hasSameCodes } from './error-codes.js';
import type { Ledger } from './ledger.js';
import type { StoredError } from './stored-error.js';
import { withFields } from './with-fields.js';

/**
 * The ledger as JSON. That of a job that has had one attempt is put together by hand, in a fraction of the time:
 * `JSON.stringify` prints each of its times and its error anew, and the jobs of one exchange share them.
 */
export function ledgerText(ledger: Ledger): string {
  const attempt = ledger.attempts?.length === 1 ? ledger.attempts[0] : undefined;
  if (!attempt || ledger.tries !== 1) return JSON.stringify(ledger);
  // A worker's id and an outcome hold nothing that JSON escapes.
  const { number, worker, startedAt, endedAt, outcome, error } = attempt;
  const rest =
    Object.keys(ledger).length === 2
      ? '"tries":1}'
      : JSON.stringify(withFields(ledger, { attempts: undefined })).slice(1);
  return `{"attempts":[{"number":${number},"worker":"${worker}","startedAt":${startedAt},"endedAt":${endedAt},"outcome":"${outcome}"${error ? errorField(error) : ''}}],${rest}`;
}

// When something is down, job after job fails with the same error from the same line.
let last: { error: StoredError; field: string } | undefined;

function errorField(error: StoredError): string {
  if (!last || !isSameError(error, last.error)) last = { error, field: `,"error":${JSON.stringify(error)}` };
  return last.field;
}

function isSameError(one: StoredError | undefined, other: StoredError | undefined): boolean {
  if (!one || !other) return one === other;
  const isAlike = one.name === other.name && one.message === other.message && hasSameCodes(one, other);
  return isAlike && one.stack === other.stack && isSameError(one.cause, other.cause);
}
