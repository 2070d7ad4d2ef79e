import { DoggedError } from '../../../errors.js';
import { ensureFormat } from '../../migration.js';
import { ServerClock } from '../../server-clock.js';
import type { StoreSettings } from '../../store.js';
import { PostgresDatabase } from './database.js';
import type { Location } from './location.js';
import { PostgresMigration } from './migration.js';
import { SERVER_TIME } from './plpgsql.js';

const OLDEST_VERSION = 13;

/** Connects to a server that is fit for the queue and has its schema. */
export async function connect(
  settings: StoreSettings,
  location: Location,
): Promise<{ db: PostgresDatabase; clock: ServerClock }> {
  const { subject } = location;
  const db = await PostgresDatabase.open(settings, subject);
  try {
    const [clock, sentAt] = [new ServerClock(), Date.now()];
    const [server] = await db.rows(
      `SELECT ${SERVER_TIME} AS time, current_setting('server_version') AS version,
         current_setting('server_encoding') AS encoding`,
    );
    clock.observe(Number(server?.time), sentAt);
    refuseUnfitServer(subject, server?.version as string, server?.encoding as string);
    await ensureFormat(new PostgresMigration(db, location, settings.namespace, clock), settings);
    return { db, clock };
  } catch (error) {
    await db.close();
    throw error;
  }
}

function refuseUnfitServer(subject: string, version: string, encoding: string): void {
  if (Number.parseInt(version, 10) < OLDEST_VERSION) {
    const message = `${subject} is version ${version}, and Dogged needs ${OLDEST_VERSION} or later. Upgrade the server.`;
    throw new DoggedError('store_refused', message);
  }
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
    const message = `${subject} has the encoding ${encoding}, which cannot hold every payload. Use a UTF8 database.`;
    throw new DoggedError('store_refused', message);
  }
}
