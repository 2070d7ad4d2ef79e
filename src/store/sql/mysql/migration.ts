import { FORMAT } from '../../format.js';
import { EMPTY, type Migratable, STOP_WORKERS } from '../../migration.js';
import type { StoreSettings } from '../../store.js';
import { SqlLeases } from '../leases.js';
import { type Tables, tablesOf, unquoted } from '../tables.js';
import { LANES } from './claims.js';
import { MysqlDatabase } from './database.js';
import { SERVER_NOW } from './literals.js';
import type { Pool } from './pool.js';
import { mysqlSchema } from './schema.js';

export function migratable(pool: Pool, { namespace }: StoreSettings): Migratable {
  const [db, tables] = [new MysqlDatabase(pool), tablesOf('mysql', namespace)];
  const leases = new SqlLeases({ jobs: db, leases: db, tables, lanes: LANES, now: () => SERVER_NOW });
  return {
    subject: pool.server,
    now: () => pool.clock.now(),
    workers: () => leases.workers(),
    retire: (worker, when) => leases.retire(worker, when),
    async format() {
      const [meta] = await db.rowsIfAny(`SELECT format FROM ${tables.meta}`);
      return Number(meta?.format ?? EMPTY);
    },
    async migrate(from) {
      // Each of these is safe beside its twin in another process, so they need no lock.
      if (from === EMPTY) for (const statement of fromEmpty(tables)) await db.run(statement);
      else await db.run(inTurn(namespace, migrationScript(tables)));
    },
  };
}

// DDL commits by itself, so only the format's row, which comes last, says that the schema is whole.
function fromEmpty(tables: Tables): string[] {
  return [...Object.values(mysqlSchema(tables)), addFormat(tables)];
}

/** For a database in any format. Each statement finds out for itself whether an earlier run got that far. */
export function migrationScript(tables: Tables): string[] {
  const { gates, ...others } = mysqlSchema(tables);
  const { named, leases, meta } = tables;
  const isFormat1 = `EXISTS (SELECT 1 FROM ${meta} WHERE format = 1)`;
  const hasWorkers = `EXISTS (SELECT 1 FROM ${leases} WHERE retired = 0 AND expires_at > ${SERVER_NOW})`;
  const hasOlderGates = `EXISTS (SELECT 1 FROM information_schema.tables
  WHERE table_schema = DATABASE() AND table_name = '${unquoted(named('gates'))}')`;
  return [
    ...Object.values(others),
    // Plain SQL cannot raise an error of its own. But a switch that is set to other words raises one that quotes them.
    `SET sql_notes = IF(${isFormat1} AND ${hasWorkers},\n  '${STOP_WORKERS}', IF(@@sql_notes, 'ON', 'OFF'))`,
    ...onlyIf(`${isFormat1} AND ${hasOlderGates}`, `RENAME TABLE ${named('gates')} TO ${tables.gates}`),
    gates,
    // Also a worker that has started since the check, which gives up its jobs when its lease is refused.
    `UPDATE ${leases} SET retired = 1 WHERE ${isFormat1}`,
    `UPDATE ${meta} SET format = 2 WHERE format = 1`,
    addFormat(tables),
  ];
}

function addFormat({ meta }: Tables): string {
  return `INSERT IGNORE INTO ${meta} (id, format) VALUES (1, ${FORMAT})`;
}

function onlyIf(condition: string, statement: string): string[] {
  return [
    `SET @dogged_step = IF(${condition},\n  '${statement}', 'DO 0')`,
    'PREPARE dogged_step FROM @dogged_step',
    'EXECUTE dogged_step',
    'DEALLOCATE PREPARE dogged_step',
  ];
}

/** One request, under a lock that goes with its connection. The wait is longer than any call's. */
function inTurn(namespace: string, statements: readonly string[]): string {
  const lock = `CONCAT('dogged ${namespace} ', CRC32(DATABASE()))`;
  return [`DO GET_LOCK(${lock}, 3600)`, ...statements, 'DO RELEASE_ALL_LOCKS()'].join(';\n');
}
