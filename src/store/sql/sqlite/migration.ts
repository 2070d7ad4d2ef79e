import { DoggedError } from '../../../errors.js';
import { FORMAT } from '../../format.js';
import { EMPTY, type Migratable, STOP_WORKERS } from '../../migration.js';
import { answerTo, runScript, type Script } from '../../script.js';
import type { Clock } from '../../store.js';
import type { SqlConnection } from '../connection.js';
import { SqlLeases } from '../leases.js';
import { type Tables, unquoted } from '../tables.js';
import type { SqliteDatabase } from './database.js';
import { gateTable, jobSchema } from './schema.js';

export function* formatOf(db: SqlConnection, tables: Tables): Script<number> {
  const found = yield* answerTo(
    db.rows('SELECT name FROM sqlite_schema WHERE name = ?', [unquoted(tables.meta)]),
  );
  if (found.length === 0) return EMPTY;
  const [meta] = yield* answerTo(db.rows(`SELECT format FROM ${tables.meta}`));
  return Number(meta?.format ?? EMPTY);
}

export function migratable(
  file: string,
  { db, leases, tables }: { db: SqliteDatabase; leases: SqliteDatabase; tables: Tables },
  clock: Clock,
): Migratable {
  const workers = new SqlLeases({ jobs: db, leases, tables, lanes: 1, now: () => String(clock.now()) });
  const format = (): number => runScript(formatOf(db.direct, tables)) as number;
  // Under the write lock, which a worker needs for its first claim.
  function migrate(): void {
    const found = format();
    if (found >= FORMAT) return;
    if (found !== EMPTY && leases.direct.rows(`SELECT 1 FROM ${tables.leases} WHERE retired = 0`).length > 0)
      throw new DoggedError('store_refused', `${file} cannot be upgraded yet. ${STOP_WORKERS}.`);
    for (const statement of [...jobSchema(tables), ...(found === EMPTY ? [] : fromFormat1(tables))])
      db.direct.run(statement);
  }
  return {
    subject: file,
    now: () => clock.now(),
    workers: () => workers.workers(),
    retire: (worker, when) => workers.retire(worker, when),
    format: () => db.whenFree(format),
    migrate: () => db.write(migrate),
  };
}

/** For a file in any format. A savepoint serves inside a migration tool's transaction as well as outside one. */
export function migrationScript(tables: Tables): string[] {
  // The leases are in another file, so here a dead worker counts too, until its jobs have been recovered.
  const refuseWorkers = [
    `CREATE TEMP TABLE IF NOT EXISTS dogged_check (workers INTEGER CONSTRAINT '${STOP_WORKERS}' CHECK (workers = 0))`,
    `INSERT INTO dogged_check SELECT count(*) FROM ${tables.lanes}, ${tables.meta} WHERE format < ${FORMAT}`,
    'DROP TABLE dogged_check',
  ];
  return [
    ...jobSchema(tables),
    ...refuseWorkers,
    'SAVEPOINT dogged',
    ...fromFormat1(tables),
    'RELEASE dogged',
  ];
}

// SQLite has no statement that renames a table only if it exists, so the gates are copied.
function fromFormat1({ named, gates, meta }: Tables): string[] {
  const older = named('gates');
  return [
    gateTable(older),
    `INSERT INTO ${gates} SELECT * FROM ${older}`,
    `DROP TABLE ${older}`,
    `DROP VIEW IF EXISTS ${named('records')}`,
    `UPDATE ${meta} SET format = 2 WHERE format = 1`,
  ];
}
