import { realpathSync } from 'node:fs';
import { ensureFormat, refuseOtherFormat } from '../../migration.js';
import { answerTo, type Script } from '../../script.js';
import type { Commit, CommitResult, Store, StoreDriver, StoreSettings, Writer } from '../../store.js';
import type { SqlConnection } from '../connection.js';
import { SqlReads } from '../reads.js';
import { tablesOf } from '../tables.js';
import { onAnotherDatabase, underSavepoint } from '../within.js';
import { SqliteDatabase } from './database.js';
import { checkApplicationsFile } from './guard.js';
import { IN_MEMORY, locationOf } from './location.js';
import { formatOf, migratable, migrationScript } from './migration.js';
import { leaseSchema, withBodies } from './schema.js';
import { SqliteStore } from './store.js';
import { SqliteWrites } from './writes.js';

export const sqliteDriver: Required<StoreDriver> = {
  open,
  within,
  schema: ({ namespace }) => migrationScript(tablesOf('sqlite', namespace)),
};

async function open({ url, namespace, migrate, clock = Date }: StoreSettings): Promise<Store> {
  const location = locationOf(url);
  const tables = tablesOf('sqlite', namespace);
  const db = await SqliteDatabase.open(location);
  let leases: SqliteDatabase | undefined;
  try {
    // Heartbeats have a file of their own, so that an application's long write does not end any lease.
    const file = location.file === IN_MEMORY ? IN_MEMORY : `${realpathSync(location.file)}-leases`;
    leases = await SqliteDatabase.open({ file, synchronous: 'normal' });
    await leases.run(leaseSchema(tables));
    await ensureFormat(migratable(location.file, { db, leases, tables }, clock), { migrate, namespace });
    return new SqliteStore(db, leases, tables, clock);
  } catch (error) {
    db.close();
    leases?.close();
    throw error;
  }
}

function* within(transaction: SqlConnection, { url, namespace }: StoreSettings): Script<Writer> {
  const { file } = locationOf(url);
  const tables = tablesOf('sqlite', namespace);
  const [main] = yield* answerTo(
    transaction.rows(`SELECT file FROM pragma_database_list WHERE name = 'main'`),
  );
  if (main?.file) checkApplicationsFile(main.file as string);
  if (!isSameFile(main?.file as string, file)) {
    throw onAnotherDatabase((main?.file as string) || 'a database in memory', file);
  }
  refuseOtherFormat(file, namespace, yield* formatOf(transaction, tables));

  const reads = new SqlReads(transaction, withBodies(tables));
  const writes = new SqliteWrites(transaction, tables);
  function* commit(changes: Commit): Script<CommitResult> {
    // A rollback would also undo what the application writes meanwhile, so a conflict is looked for first.
    // The gates and jobs of the commit were read in this transaction, and nobody else can have changed them.
    if ((yield* reads.get(changes.inserts.map((job) => job.id))).length > 0) return 'known_id';
    return yield* underSavepoint(transaction, writes.apply(changes), (result) => result === 'applied');
  }
  return {
    commit,
    get: (ids) => reads.get(ids),
    gates: (keys) => reads.gates(keys),
    scan: (scan) => reads.scan(scan),
  };
}

function isSameFile(one: string, other: string): boolean {
  try {
    return one !== '' && realpathSync(one) === realpathSync(other);
  } catch {
    return false;
  }
}
