import { DoggedError, LockedError, messageOf, StoreUnavailableError } from '../../../errors.js';

/**
 * By SQLSTATE: a broken connection, a session that timed out, no resources, a full notification queue, a shutdown,
 * an I/O error, and the one code under which Supavisor sends its own errors.
 */
const OUTAGE = /^(08|25P0[34]|53|54000|57|58|XX000)/;
const DISK_FULL = '53100';
const LOCK_NOT_GIVEN = '55P03';
/** A standby, a deadlock or serialization failure. Nothing was written. */
const TURNED_AWAY = /^(25006|40001|40P01)$/;
/** Poolers give the code of an outage to these too. */
const POOLER_REFUSAL =
  /authentication failed|wrong password|no such (database|user)|does not exist|tenant.* not found|SSL.* required/i;

const NO_ROOM = /max ?clients? |max_client_conn|too many (clients|connections)|connection slots/i;

/** The code of an error that the server sent. */
export function sqlStateOf(error: unknown): string | undefined {
  return error instanceof Error && 'severity' in error && 'code' in error ? String(error.code) : undefined;
}

export function isWorthRepeating(error: unknown): boolean {
  const state = sqlStateOf(error);
  return (state === '40001' || state === '40P01') && !isFatal(error);
}

/** It ends the connection, which can happen after the statement's commit. */
function isFatal(error: unknown): boolean {
  return /^(FATAL|PANIC)$/.test(String((error as { severity?: string }).severity));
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
  const remedy = NO_ROOM.test(messageOf(cause))
    ? 'Raise its limit on connections, or run fewer processes.'
    : 'Check that it is running (a full disk can stop it), and its host and port.';
  const message = `Cannot reach ${subject}: ${reasonOf(cause)}. ${remedy}`;
  return new StoreUnavailableError(message, false, { cause });
}

export function statementFailure(subject: string, cause: unknown): DoggedError {
  const state = sqlStateOf(cause);
  const message = `${subject} did not carry out a request: ${reasonOf(cause)}.`;
  if (state === DISK_FULL)
    return new StoreUnavailableError(`${message} Check that its disk has room.`, true, { cause });
  if (state === undefined || OUTAGE.test(state) || isFatal(cause))
    return new StoreUnavailableError(message, true, { cause });
  if (state === LOCK_NOT_GIVEN)
    return new LockedError(`${message} Keep transactions that dispatch short.`, { cause });
  if (TURNED_AWAY.test(state)) return new StoreUnavailableError(message, false, { cause });
  const remedy = `Check what the user is granted on Dogged's schema, and that "dogged migrate" has run.`;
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
