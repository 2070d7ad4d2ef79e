import type { Store, StoreDriver, StoreSettings } from '../../store.js';
import { tablesOf } from '../tables.js';
import { migrationScript } from './migration.js';
import { openPool } from './open.js';
import { MysqlStore } from './store.js';
import { within } from './within.js';

export const mysqlDriver: Required<StoreDriver> = {
  open,
  within,
  schema: ({ namespace }) => migrationScript(tablesOf('mysql', namespace)),
};

async function open(settings: StoreSettings): Promise<Store> {
  const pool = await openPool(settings);
  return new MysqlStore(pool, tablesOf('mysql', settings.namespace), settings.clock);
}
