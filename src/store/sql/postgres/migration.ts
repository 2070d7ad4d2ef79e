import { DoggedError, isLocked, LockedError } from '../../../errors.js';
import { FORMAT } from '../../format.js';
import { EMPTY, type Migratable } from '../../migration.js';
import type { Clock, WorkerRecord } from '../../store.js';
import { SqlLeases } from '../leases.js';
import type { Tables } from '../tables.js';
import type { PostgresDatabase } from './database.js';
import { LANES } from './exchange-routines.js';
import { sqlStateOf } from './failures.js';
import { inSchema, type Location } from './location.js';
import { findSchemas, migrationScript } from './migration-script.js';
import { SEEING_OTHERS, SERVER_TIME } from './plpgsql.js';

const NO_SUCH_TABLE = '42P01';
const NOT_PERMITTED = '42501';

export class PostgresMigration implements Migratable {
  readonly subject: string;
  readonly #db: PostgresDatabase;
  readonly #location: Location;
  readonly #namespace: string;
  readonly #clock: Clock;
  /** Where `format` last found the tables. */
  #found: Tables;

  constructor(db: PostgresDatabase, location: Location, namespace: string, clock: Clock) {
    this.subject = location.subject;
    this.#db = db;
    this.#location = location;
    this.#namespace = namespace;
    this.#clock = clock;
    this.#found = location.tables;
  }

  now(): number {
    return this.#clock.now();
  }

  workers(): Promise<WorkerRecord[]> {
    return this.#leases().workers();
  }

  retire(worker: string, when: 'now' | 'if_expired'): Promise<boolean> {
    return this.#leases().retire(worker, when);
  }

  async format(): Promise<number> {
    try {
      return await this.#readFormat();
    } catch (error) {
      // Another process has moved the tables between the two reads.
      if (sqlStateOf((error as Error).cause) === NO_SUCH_TABLE) return this.#readFormat();
      throw error;
    }
  }

  async migrate(from: number): Promise<void> {
    try {
      await this.#db.query(`${SEEING_OTHERS};\n${migrationScript(this.#location)}`);
    } catch (error) {
      const { cause } = error as Error;
      if (sqlStateOf(cause) === NOT_PERMITTED) throw this.#notPermitted(from, cause as Error);
      if (!isLocked(error)) throw error;
      const remedy = 'End the transactions that have used its tables, such as a backup, and try again.';
      throw new LockedError(`${this.subject} cannot be upgraded yet. ${remedy}`, { cause });
    }
  }

  async #readFormat(): Promise<number> {
    const { schema, formerSchema, bare } = this.#location;
    const [found, other] = (await this.#db.rows(findSchemas(this.#location))).map((row) => row.schemaname);
    if (found === undefined) return EMPTY;
    const keepFormer = `connection: { schema: '${formerSchema}' }`;
    if (other !== undefined) {
      throw this.#refusal(
        `twice, in the schemas "${formerSchema}" and "${schema}". Choose one, with ${keepFormer} or with ` +
          `?schema=${schema} in the URL, and let a worker finish the jobs of the other.`,
      );
    }
    this.#found = inSchema(found as string, bare);
    const [meta] = await this.#db.rows(`SELECT max(format) AS format FROM ${this.#found.meta}`);
    const format = Number(meta?.format);
    if (found === schema || format < FORMAT) return format;
    throw this.#refusal(`in the schema "${formerSchema}", not in "${schema}". Set ${keepFormer}.`);
  }

  #refusal(where: string): DoggedError {
    return new DoggedError(
      'store_refused',
      `${this.subject} has the namespace "${this.#namespace}" ${where}`,
    );
  }

  #notPermitted(from: number, cause: Error): DoggedError {
    const { schema, formerSchema } = this.#location;
    const change = from === EMPTY ? 'make tables in' : `upgrade the tables of "${formerSchema}" into`;
    return new DoggedError(
      'store_refused',
      `${this.subject} does not let this user ${change} the schema "${schema}": ${cause.message}. Have an ` +
        `administrator give it that schema (CREATE SCHEMA "${schema}" AUTHORIZATION …) or run what ` +
        `"dogged migrate --sql" prints, or name a schema that it may use with connection: { schema }.`,
      { cause },
    );
  }

  #leases(): SqlLeases {
    const db = this.#db;
    return new SqlLeases({ jobs: db, leases: db, tables: this.#found, lanes: LANES, now: () => SERVER_TIME });
  }
}
