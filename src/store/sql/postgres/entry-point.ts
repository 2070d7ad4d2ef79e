import type { SqlValue } from '../connection.js';
import type { PostgresDatabase } from './database.js';
import type { Location } from './location.js';
import { declared, type Signature } from './plpgsql.js';

/** A function that writes, and the procedure around it. */
export interface Routine {
  work: string;
  procedure: string;
  signature: Signature;
}

const IS_READ_COMMITTED = "current_setting('transaction_isolation') = 'read committed'";

/**
 * Only a procedure can choose its isolation level, and notify in a second transaction. A transaction that
 * notifies holds a lock of the whole server until its commit is on disk, and this one has nothing to put there.
 * The write is stored by then, so neither a refused notification nor a wait for that lock may fail the call.
 */
export function procedureOf({ tables }: Location, { work, procedure, signature }: Routine): string {
  return `CREATE OR REPLACE PROCEDURE ${tables.named(procedure)}(
  ${declared(signature)}, channel text, news text, INOUT reply text
) LANGUAGE plpgsql AS $$
BEGIN
  IF NOT ${IS_READ_COMMITTED} THEN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  END IF;
  reply := ${tables.named(work)}(${Object.keys(signature).join(', ')});
  IF news IS NOT NULL THEN
    COMMIT;
    SET LOCAL lock_timeout = 0;
    BEGIN
      PERFORM pg_notify(channel, news);
    EXCEPTION WHEN OTHERS THEN NULL;
    END;
  END IF;
END $$`;
}

/** Calls a routine: by its function alone where that will do, because it costs less. */
export class EntryPoint {
  readonly #db: PostgresDatabase;
  readonly #channel: string | null;
  readonly #routine: Routine;
  readonly #select: string;
  readonly #call: string;
  #isReadCommitted = true;

  constructor(db: PostgresDatabase, { tables, channel }: Location, routine: Routine) {
    const count = Object.keys(routine.signature).length;
    const values = (length: number): string =>
      Array.from({ length }, (_, index) => `$${index + 1}`).join(', ');
    this.#db = db;
    this.#channel = channel;
    this.#routine = routine;
    this.#select = `SELECT ${tables.named(routine.work)}(${values(count)}) AS reply WHERE ${IS_READ_COMMITTED}`;
    this.#call = `CALL ${tables.named(routine.procedure)}(${values(count + 2)}, NULL)`;
  }

  /** `payload` is a notification to send after the commit. */
  async call(values: readonly SqlValue[], payload: string | null): Promise<string> {
    const { work, procedure } = this.#routine;
    if (payload === null && this.#isReadCommitted) {
      const { rows } = await this.#db.query(this.#select, values, work);
      if (rows[0]) return rows[0].reply as string;
      this.#isReadCommitted = false;
    }
    const { rows } = await this.#db.query(this.#call, [...values, this.#channel, payload], procedure);
    return rows[0]?.reply as string;
  }
}
