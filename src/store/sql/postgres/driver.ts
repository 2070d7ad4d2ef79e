import type { Store, StoreDriver, StoreSettings } from '../../store.js';
import { connect } from './connect.js';
import { locationOf } from './location.js';
import { migrationScript } from './migration-script.js';
import { PostgresStore } from './store.js';
import { within } from './within.js';

export const postgresDriver: Required<StoreDriver> = {
  open,
  within,
  schema: (settings) => [migrationScript(locationOf(settings))],
};

async function open(settings: StoreSettings): Promise<Store> {
  const location = locationOf(settings);
  const { db, clock } = await connect(settings, location);
  return new PostgresStore(db, location, settings, clock);
}
