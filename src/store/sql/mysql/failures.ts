import {
  DoggedError,
  isDoggedError,
  LockedError,
  messageOf,
  StoreUnavailableError,
} from '../../../errors.js';

// The server's error numbers, which MySQL and MariaDB share.
export const DUPLICATE_KEY = 1062;
export const NO_SUCH_TABLE = 1146;
export const WRONG_VALUE_FOR_VARIABLE = 1231;

/** A changed row, a lock wait that timed out, a deadlock. */
const LOST_RACES = new Set([1020, 1205, 1213]);
/** Too many connections, a node that is not ready, a primary that has become a replica. */
const TURNED_AWAY = new Set([1040, 1203, 1226, 1047, 1290, 1792, 1836]);
/** A shutdown, a failure of the network or of the commit, a killed statement or connection. */
const BROKEN_OFF = new Set([1053, 1152, 1158, 1159, 1160, 1161, 1180, 1184, 1317, 1927, 3169, 4031]);
/** From a proxy that has lost its server: the "unknown error", the client library's numbers, and ProxySQL's own. */
const LOST_BY_PROXY = new Set([1105, 2002, 2003, 2006, 2013, 2055, 9001, 9002, 9004]);
/** In an INSERT, MariaDB gives the storage engine's number for it. */
const TABLE_CHANGED = new Set([1412, 159]);

const CHECK_ACCOUNT = 'Check the user and the password in the URL, and what that user is granted.';
/** MySQL asks for this at an account's first login since it started, and after a wrong password. */
const NEEDS_ENCRYPTION = 'PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED';
const FOR_OWN_CERTIFICATE =
  'A certificate that the server made for itself names no host: give its ca.pem as ca, with verifyIdentity: false.';
const CHECK_DISK = "Check that the server's disk has room.";
/** The system's own error, which the server passes on under many numbers. */
const NO_SPACE = /No space left on device|Disk quota exceeded/i;
const REMEDIES = new Map([
  [1044, CHECK_ACCOUNT],
  [1045, CHECK_ACCOUNT],
  [1142, `${CHECK_ACCOUNT} To make or upgrade the tables, run "dogged migrate" as a user who may.`],
  [1698, CHECK_ACCOUNT],
  [1049, 'Create the database, or correct its name in the URL.'],
  [1021, CHECK_DISK],
  [1114, CHECK_DISK],
  [NO_SUCH_TABLE, 'Run "dogged migrate".'],
  [1665, 'Set binlog_format to ROW.'],
]);

export function errnoOf(error: unknown): number {
  return (error as { errno?: number }).errno ?? 0;
}

export function lostRace(error: unknown): boolean {
  return LOST_RACES.has(errnoOf(error));
}

/** The table was made after the transaction's snapshot. A query builder may have wrapped the error. */
export function isNewerThanSnapshot(error: unknown): boolean {
  return [error, (error as Error).cause ?? {}].some((each) => TABLE_CHANGED.has(errnoOf(each)));
}

export function isOutage(error: unknown): boolean {
  const { code = '' } = error as { code?: string };
  const ofTheNetwork = /^(E(?!R_|RR_)[A-Z_]+|PROTOCOL_CONNECTION_LOST)$/.test(code);
  return ofTheNetwork || [TURNED_AWAY, BROKEN_OFF, LOST_BY_PROXY].some((some) => some.has(errnoOf(error)));
}

/** The client's error is not kept as the cause, because it carries the statement and so the payloads. */
export function explain(server: string, error: unknown, writeWasSent: boolean): DoggedError {
  if (isDoggedError(error)) return error;
  if ((error as { code?: string }).code === NEEDS_ENCRYPTION) {
    return new DoggedError(
      'store_refused',
      `${server} does not know this password yet, and takes it only in encrypted form. ${CHECK_ACCOUNT} ` +
        `Then turn TLS on with connection: { ssl: { ca } }. ${FOR_OWN_CERTIFICATE} ` +
        'Or on a network that you trust, add ?allowPublicKeyRetrieval=true to the URL.',
    );
  }
  const reason = (messageOf(error) || String((error as { code?: string }).code)).replace(/\.$/, '');
  if (lostRace(error)) {
    return new LockedError(
      `Another transaction on ${server} holds a lock that the queue needs: ${reason}. ` +
        'Keep transactions that dispatch short.',
    );
  }
  const knownRemedy = NO_SPACE.test(reason) ? CHECK_DISK : REMEDIES.get(errnoOf(error));
  // Whatever ends the connection may have come after the commit.
  if (isOutage(error) || (writeWasSent && (error as { fatal?: boolean }).fatal)) {
    const remedy =
      knownRemedy ??
      'Check that the server is running (a full disk can stop it), and the host and port in the URL.';
    return new StoreUnavailableError(
      `${server} is not available: ${reason}. ${remedy}`,
      writeWasSent && !TURNED_AWAY.has(errnoOf(error)),
    );
  }
  const remedy =
    knownRemedy ?? certificateRemedy(error) ?? "Check the URL, the connection options and the server's log.";
  return new DoggedError('store_refused', `${server} cannot be used: ${reason}. ${remedy}`);
}

// mysql2 gives every failure of TLS one code, so the message tells them apart.
function certificateRemedy(error: unknown): string | undefined {
  if ((error as { code?: string }).code !== 'HANDSHAKE_SSL_ERROR') return undefined;
  if (/does not match certificate/.test(messageOf(error)))
    return `Use the host name that the certificate has. ${FOR_OWN_CERTIFICATE}`;
  if (/self.signed|unable to (get|verify)/.test(messageOf(error)))
    return `Give the certificate's authority as connection: { ssl: { ca } }. ${FOR_OWN_CERTIFICATE}`;
  return undefined;
}

export function refuseOldServer(server: string, version: string): void {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  const isRecent = version.includes('MariaDB') ? major > 10 || (major === 10 && minor >= 6) : major >= 8;
  if (isRecent) return;
  throw new DoggedError(
    'store_refused',
    `${server} runs version ${version}, which has no SKIP LOCKED. Upgrade to MySQL 8 or MariaDB 10.6.`,
  );
}
