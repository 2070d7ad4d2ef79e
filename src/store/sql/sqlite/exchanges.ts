import type BetterSqlite from 'better-sqlite3';
import { runScript } from '../../script.js';
import type { Claims, CommitResult, Exchange, ExchangeResult, StoredJob } from '../../store.js';
import { JOB_COLUMNS, jobOf } from '../reads.js';
import type { Tables } from '../tables.js';
import type { SqliteDatabase } from './database.js';
import { withBodies } from './schema.js';
import type { SqliteWrites } from './writes.js';

type Statement = BetterSqlite.Statement<unknown[]>;
type HeadRow = [seq: number, id: string, rank: number, revision: number, ledger: string, body: string];

const PROMOTED_AT_ONCE = 1000;
/** Up to here, a statement for each job costs less than the temporary table of one for all. */
const TAKEN_ONE_BY_ONE = 10;

interface Answered {
  number: number;
  handles: StoredJob['handle'][];
}

/** Settles and claims, in one transaction. */
export class SqliteExchanges {
  readonly #db: SqliteDatabase;
  readonly #writes: SqliteWrites;
  readonly #tables: Tables;
  /** By worker. A repeat can come only through this connection, so no page is written to recognise it. */
  readonly #answered = new Map<string, Answered>();
  readonly #guard: Statement;
  readonly #nextDue: Statement;
  readonly #promote: Statement;
  readonly #head: Statement;
  readonly #takeOne: Statement;
  readonly #takeAll: Statement;

  // "LIMIT ? + 0": SQLite plans a statement anew each time that a bare parameter in its LIMIT is bound.
  constructor(database: SqliteDatabase, writes: SqliteWrites, tables: Tables) {
    const { jobs, lanes, gates } = tables;
    const db = database.direct;
    this.#db = database;
    this.#writes = writes;
    this.#tables = withBodies(tables);
    this.#guard = db
      .prepare(
        `SELECT coalesce((SELECT version FROM ${gates} WHERE gate = ?), '') FROM ${lanes} WHERE worker = ?`,
      )
      .pluck();
    this.#nextDue = db
      .prepare(`SELECT min(position) FROM ${jobs} WHERE state = 'scheduled' AND queue = ?`)
      .pluck();
    this.#promote = db.prepare(
      `UPDATE OR FAIL ${jobs} SET state = 'waiting', position = job_rank
       WHERE seq IN (
         SELECT seq FROM ${jobs} WHERE state = 'scheduled' AND queue = ? AND position <= ?
         ORDER BY position, seq LIMIT ${PROMOTED_AT_ONCE}
       )`,
    );
    this.#head = db
      .prepare(
        `SELECT seq, id, job_rank, revision, ledger, body FROM ${this.#tables.jobs}
         WHERE state = 'waiting' AND queue = ? ORDER BY position, seq LIMIT ? + 0`,
      )
      .raw();
    const take = `UPDATE OR FAIL ${jobs} SET state = 'running', holder = ?, position = ?, job_at = ?`;
    this.#takeOne = db.prepare(`${take} WHERE seq = ?`);
    this.#takeAll = db.prepare(`${take} WHERE seq IN (SELECT value FROM json_each(?))`);
  }

  apply(exchange: Exchange, now: number): ExchangeResult {
    const { worker, number } = exchange;
    const last = this.#answered.get(worker);
    const result = this.#db.transact(
      () => this.#answer(exchange, last, now),
      (outcome) => typeof outcome === 'object',
    );
    if (result === 'retired') this.forget(worker);
    else if (typeof result === 'object' && number > (last?.number ?? 0))
      this.#answered.set(worker, { number, handles: handlesOf(result.jobs) });
    return result;
  }

  forget(worker: string): void {
    this.#answered.delete(worker);
  }

  #answer(exchange: Exchange, last: Answered | undefined, now: number): ExchangeResult {
    const { worker, number, guard } = exchange;
    const guardVersion = this.#guard.get(guard.key, worker);
    if (guardVersion === undefined) return 'retired';
    if (last && number <= last.number)
      return this.#repeat(worker, number === last.number ? last.handles : [], now);
    if (guardVersion !== guard.expected) return 'stale_gate';

    const result = runScript(this.#writes.apply(exchange)) as CommitResult;
    return result === 'applied' ? this.#claim(exchange, now) : result;
  }

  #claim({ worker, wants, limit }: Exchange, now: number): Claims {
    const jobs: StoredJob[] = [];
    let nextDueAt: number | null = null;
    for (const { queue, limit: share } of wants) {
      if (jobs.length === limit) break;
      const dueAt = this.#promoteDue(queue, now);
      if (dueAt !== null && (nextDueAt === null || dueAt < nextDueAt)) nextDueAt = dueAt;

      const head = this.#head.all(queue, Math.min(share, limit - jobs.length)) as HeadRow[];
      const taken = head.map(([handle, id, rank, revision, ledger, body]): StoredJob => {
        return { id, queue, state: 'running', rank, at: now, holder: worker, ledger, body, revision, handle };
      });
      if (taken.length > TAKEN_ONE_BY_ONE)
        this.#takeAll.run(worker, now, now, JSON.stringify(handlesOf(taken)));
      else for (const { handle } of taken) this.#takeOne.run(worker, now, now, handle);
      for (const job of taken) jobs.push(job);
    }
    return { jobs, nextDueAt };
  }

  /** Gives when the next of the queue's scheduled jobs is due. */
  #promoteDue(queue: string, now: number): number | null {
    const dueAt = this.#nextDue.get(queue) as number | null;
    if (dueAt === null || dueAt > now) return dueAt;
    this.#promote.run(queue, now);
    return this.#nextDue.get(queue) as number | null;
  }

  #repeat(worker: string, handles: Answered['handles'], now: number): Claims {
    const rows = this.#db.direct.rows(
      `SELECT ${JOB_COLUMNS} FROM (SELECT key AS turn, value AS claimed FROM json_each(?))
       CROSS JOIN ${this.#tables.jobs} ON seq = claimed
       WHERE state = 'running' AND holder = ? ORDER BY turn`,
      [JSON.stringify(handles), worker],
    );
    return { jobs: rows.map(jobOf), nextDueAt: now };
  }
}

function handlesOf(jobs: readonly StoredJob[]): Answered['handles'] {
  return jobs.map((job) => job.handle);
}
