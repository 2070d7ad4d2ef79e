import { DoggedError } from '../../../errors.js';
import { answerTo, type Script } from '../../script.js';
import type {
  Commit,
  CommitResult,
  Conflict,
  Gate,
  Scan,
  StoredJob,
  StoreSettings,
  Writer,
} from '../../store.js';
import { type SqlConnection, textOf } from '../connection.js';
import { SqlReads } from '../reads.js';
import { type Tables, tablesOf } from '../tables.js';
import { type Place, refuseOtherDatabase, underSavepoint } from '../within.js';
import { MysqlDatabase, type Step } from './database.js';
import { isNewerThanSnapshot } from './failures.js';
import { hex } from './literals.js';
import { LockedReads } from './locked-reads.js';
import { openPool } from './open.js';
import { MysqlWrites } from './writes.js';

/** A newer MariaDB would otherwise roll back the application's transaction for locking a row that has changed. */
const ON_LATEST_ROWS = '/*M!110602 SET STATEMENT innodb_snapshot_isolation = OFF FOR */';

/** By session, while a writer is at work on it. */
const lastTurns = new Map<string, Promise<void>>();

export function* within(transaction: SqlConnection, settings: StoreSettings): Script<Writer> {
  async function findQueue(): Promise<Place> {
    const pool = await openPool(settings);
    return placeOf(new MysqlDatabase(pool)).finally(() => pool.close());
  }
  const here = yield* answerTo(placeOf(transaction));
  yield* refuseOtherDatabase(settings, findQueue, () => here);
  return new TransactionWriter(transaction, tablesOf('mysql', settings.namespace), here.session);
}

/** Tells a database also from a copy of it. It reads no table, so it starts no snapshot. */
async function placeOf(db: SqlConnection): Promise<Place & { session: string }> {
  const [row] = await db.rows(
    `SELECT CAST(IFNULL(DATABASE(), '(none)') AS BINARY) AS name, CAST(@@hostname AS BINARY) AS host,
       @@port AS port, CAST(@@datadir AS BINARY) AS folder, CONNECTION_ID() AS id`,
  );
  const name = `the database "${textOf(row?.name)}" of ${textOf(row?.host)}:${Number(row?.port)}`;
  const identity = `${name} ${textOf(row?.folder)}`;
  return { name, identity, session: `${identity} ${Number(row?.id)}` };
}

/**
 * Checks a commit under locks before it writes. Undoing a conflict would also undo any statement that the
 * application had sent in between, as it does in a `Promise.all`.
 */
class TransactionWriter implements Writer {
  readonly #db: SqlConnection;
  readonly #locking: SqlConnection;
  readonly #session: string;
  readonly #writes: MysqlWrites;
  readonly #snapshot: SqlReads;
  readonly #locked: LockedReads;
  /** Jobs whose ids refused a commit. Only that they exist matters, so they are read without a lock. */
  #duplicates = new Map<string, StoredJob>();

  constructor(db: SqlConnection, tables: Tables, session: string) {
    this.#db = db;
    this.#locking = {
      dialect: db.dialect,
      rows: (sql, values) => db.rows(`${ON_LATEST_ROWS} ${sql}`, values),
      run: (sql, values) => db.run(`${ON_LATEST_ROWS} ${sql}`, values),
    };
    this.#session = session;
    this.#writes = new MysqlWrites(tables, hex);
    this.#snapshot = new SqlReads(db, tables);
    this.#locked = new LockedReads(this.#locking, tables);
  }

  // `wakeWatchers` is only a hint, and giving it would lock a row that everybody needs.
  *commit(commit: Commit): Script<CommitResult> {
    // An insert would find a known id too, but keep its job locked against the workers.
    const known = yield* this.#inTurn(this.#inSnapshot(commit.inserts.map(({ id }) => id)));
    this.#duplicates = new Map(known.map((job) => [job.id, job]));
    if (known.length > 0) return 'known_id';
    const steps = this.#writes.steps(commit);
    const [only] = steps;
    if (steps.length > 1 || only?.rows !== 1) return yield* this.#whole(this.#checkAndWrite(commit, steps));
    return (yield* this.#inTurn(this.#run(only))) === 1 ? 'applied' : only.otherwise;
  }

  scan(scan: Scan): Script<StoredJob[]> {
    return this.#whole(this.#snapshot.scan(scan));
  }

  *get(ids: readonly string[]): Script<StoredJob[]> {
    const others = ids.filter((id) => !this.#duplicates.has(id));
    const found = others.length > 0 ? yield* this.#whole(this.#locked.get(others)) : [];
    return [...ids.flatMap((id) => this.#duplicates.get(id) ?? []), ...found];
  }

  gates(keys: readonly string[]): Script<Gate[]> {
    return this.#whole(this.#locked.gates(keys));
  }

  *#checkAndWrite(commit: Commit, steps: readonly Step[]): Script<CommitResult> {
    const conflict = yield* this.#conflictIn(commit);
    if (conflict) return conflict;
    for (const step of steps) {
      const matched = yield* this.#run(step);
      if (matched !== (step.rows ?? matched))
        throw new Error(`A write matched ${matched} of ${step.rows} locked rows.`);
    }
    return 'applied';
  }

  *#conflictIn({ gates, moves, inserts }: Commit): Script<Conflict | undefined> {
    const found = yield* this.#locked.gates(gates.map(({ key }) => key));
    const versions = new Map(found.map(({ key, version }) => [key, version]));
    if (gates.some(({ key, expected }) => (versions.get(key) ?? '') !== expected)) return 'stale_gate';
    const fences = new Set((yield* this.#locked.get(moves.map(({ job }) => job.id))).map(fenceOf));
    if (moves.some(({ job }) => !fences.has(fenceOf(job)))) return 'stale_job';
    return (yield* this.#locked.get(inserts.map(({ id }) => id))).length > 0 ? 'known_id' : undefined;
  }

  *#run(step: Step): Script<number> {
    return yield* answerTo(this.#locking.run(step.sql));
  }

  *#inSnapshot(ids: readonly string[]): Script<StoredJob[]> {
    try {
      return yield* this.#snapshot.get(ids);
    } catch (error) {
      if (isNewerThanSnapshot(error)) return [];
      throw error;
    }
  }

  /** Leaves nothing behind if it throws. */
  *#whole<T>(script: Script<T>): Script<T> {
    try {
      return yield* this.#inTurn(underSavepoint(this.#db, script, () => true));
    } catch (error) {
      // InnoDB lets a transaction insert into a table that is newer than its snapshot, but not read it.
      if (!isNewerThanSnapshot(error)) throw error;
      throw new DoggedError(
        'store_refused',
        "Dogged's tables were made after this transaction began, so it cannot read them. " +
          'Run the transaction again, and use "dogged migrate" before the first dispatch to a new database.',
      );
    }
  }

  /** Locks do not keep two dispatches in one transaction apart. */
  *#inTurn<T>(script: Script<T>): Script<T> {
    const before = lastTurns.get(this.#session);
    let end = (): void => {};
    const turn = new Promise<void>((resolve) => (end = resolve));
    lastTurns.set(this.#session, turn);
    try {
      yield* answerTo(before);
      return yield* script;
    } finally {
      if (lastTurns.get(this.#session) === turn) lastTurns.delete(this.#session);
      end();
    }
  }
}

function fenceOf({ handle, state, holder, revision }: StoredJob): string {
  return `${handle} ${state} ${holder} ${revision}`;
}
