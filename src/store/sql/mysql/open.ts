import { DoggedError } from '../../../errors.js';
import { ensureFormat } from '../../migration.js';
import { displayUrl } from '../../settings.js';
import type { StoreSettings } from '../../store.js';
import { MysqlDatabase } from './database.js';
import { connectorFor } from './link.js';
import { migratable } from './migration.js';
import { Pool } from './pool.js';

/** Connections to a database that has the schema. */
export async function openPool(settings: StoreSettings): Promise<Pool> {
  const pool = new Pool(displayUrl(settings.url), await connectorFor(settings));
  try {
    const db = new MysqlDatabase(pool);
    const [database] = await db.rows('SELECT DATABASE() AS name');
    if (database?.name === null) {
      throw new DoggedError(
        'store_refused',
        `${pool.server} names no database. Write it as mysql://user:password@host:port/database.`,
      );
    }
    await ensureFormat(migratable(pool, settings), settings);
    return pool;
  } catch (error) {
    pool.close();
    throw error;
  }
}
