import { DoggedError, LockedError, messageOf, StoreUnavailableError } from '../../../errors.js';

/** By SQLSTATE: a broken connection, no resources, a full notification queue, a shutdown, an I/O error. */
const OUTAGE = /^(08|53|54000|57|58)/;
const DISK_FULL = '53100';
const LOCK_NOT_GIVEN = '55P03';
/** A standby, a deadlock or serialization failure. Nothing was written. */
const TURNED_AWAY = /^(25006|40001|40P01)$/;
/** PgBouncer gives the code of a broken connection to these too. */
const POOLER_REFUSAL = /authentication failed|no such (database|user)|does not exist|SSL required/;

/** The code of an error that the server sent. */
export function sqlStateOf(error: unknown): string | undefined {
  return error instanceof Error && 'severity' in error && 'code' in error ? String(error.code) : undefined;
}

export function isWorthRepeating(error: unknown): boolean {
  const state = sqlStateOf(error);
  return state === '40001' || state === '40P01';
}

/** For a first connection, where a wrong set-up must be told from an outage. */
export function openingFailure(subject: string, cause: unknown): DoggedError {
  const state = sqlStateOf(cause);
  const isOutage = state
    ? OUTAGE.test(state) && !POOLER_REFUSAL.test(messageOf(cause))
    : isNetworkError(cause);
  if (isOutage) return unreachable(subject, cause);
  const remedy = "Check the URL's user, password, database and TLS options.";
  return new DoggedError('store_refused', `Cannot connect to ${subject}: ${reasonOf(cause)}. ${remedy}`, {
    cause,
  });
}

export function unreachable(subject: string, cause: unknown): StoreUnavailableError {
  const message = `Cannot reach ${subject}: ${reasonOf(cause)}. Check that it is running (a full disk can stop it), and its host and port.`;
  return new StoreUnavailableError(message, false, { cause });
}

export function statementFailure(subject: string, cause: unknown): DoggedError {
  const state = sqlStateOf(cause);
  const message = `${subject} did not carry out a request: ${reasonOf(cause)}.`;
  if (state === DISK_FULL)
    return new StoreUnavailableError(`${message} Check that its disk has room.`, true, { cause });
  if (state === undefined || OUTAGE.test(state)) return new StoreUnavailableError(message, true, { cause });
  if (state === LOCK_NOT_GIVEN)
    return new LockedError(`${message} Keep transactions that dispatch short.`, { cause });
  if (TURNED_AWAY.test(state)) return new StoreUnavailableError(message, false, { cause });
  const remedy = `Check the user's privileges, and that "dogged migrate" has run.`;
  return new DoggedError('store_refused', `${message} ${remedy}`, { cause });
}

function isNetworkError(error: unknown): boolean {
  const { syscall } = error as NodeJS.ErrnoException;
  // What pg opens is a certificate's file.
  if (syscall) return syscall !== 'open';
  return error instanceof AggregateError || /terminated|timeout|disconnected/.test(messageOf(error));
}

// A host with several addresses fails with an AggregateError, whose own message is empty.
function reasonOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, '');
}
