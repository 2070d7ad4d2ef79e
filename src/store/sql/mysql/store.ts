import {
  type Clock,
  type Commit,
  type CommitResult,
  type Exchange,
  type ExchangeResult,
  type Store,
  type StoreFinding,
  type Trim,
} from '../../store.js';
import { Watchers } from '../../watchers.js';
import { textOf } from '../connection.js';
import { IS_NOT_KEPT, isNotPinned } from '../reads.js';
import { announce, SqlStore, UNFORGOTTEN_STATES } from '../sql-store.js';
import type { Tables } from '../tables.js';
import { batches } from './batches.js';
import { LANES } from './claims.js';
import { MysqlDatabase, type Step } from './database.js';
import { MysqlExchanges } from './exchanges.js';
import { findingsOf } from './findings.js';
import { quote, SERVER_NOW } from './literals.js';
import { newsSqlFor, pollForNews } from './poll.js';
import type { Pool } from './pool.js';
import { FORGET, MysqlWrites } from './writes.js';

const TRIMMED_A_STATEMENT = 1000;

export class MysqlStore extends SqlStore implements Store {
  readonly #pool: Pool;
  readonly #db: MysqlDatabase;
  readonly #tables: Tables;
  readonly #clock: Clock;
  readonly #sqlNow: () => string;
  readonly #writes: MysqlWrites;
  readonly #exchanges: MysqlExchanges;
  readonly #watched = new Set<readonly string[]>();
  readonly #watchers = new Watchers(() => this.#poll());
  #newsSql: string | undefined;

  constructor(pool: Pool, tables: Tables, clock: Clock | undefined) {
    const db = new MysqlDatabase(pool);
    const now = (): string => (clock ? String(clock.now()) : SERVER_NOW);
    super({ jobs: db, leases: db, tables, lanes: LANES, now });
    this.#pool = pool;
    this.#db = db;
    this.#tables = tables;
    this.#clock = clock ?? pool.clock;
    this.#sqlNow = now;
    this.#writes = new MysqlWrites(tables, quote);
    this.#exchanges = new MysqlExchanges(db, tables, now);
  }

  now(): number {
    return this.#clock.now();
  }

  async commit(commit: Commit): Promise<CommitResult> {
    const insert = this.#writes.loneInsert(commit);
    if (insert) {
      if ((await this.#db.insert(insert)) === 0) return 'known_id';
    } else {
      const result = await this.#db.transact(this.#stepsOf(commit));
      if (typeof result === 'string') return result;
    }
    announce(this.#watchers, commit);
    return 'applied';
  }

  async exchange(exchange: Exchange): Promise<ExchangeResult> {
    const result = await this.#exchanges.apply(exchange, this.#stepsOf(exchange));
    if (typeof result === 'object') announce(this.#watchers, exchange);
    return result;
  }

  watch(queues: readonly string[], wake: () => void): () => void {
    const own = [...queues];
    this.#watched.add(own);
    this.#newsSql = undefined;
    const stop = this.#watchers.add(own, wake);
    return () => {
      this.#watched.delete(own);
      this.#newsSql = undefined;
      stop();
    };
  }

  /** Steps from one name to the next in the index. The planner would do that for DISTINCT only with good statistics. */
  async queues(): Promise<string[]> {
    const names: string[] = [];
    for (;;) {
      const nexts = UNFORGOTTEN_STATES.map(
        (state) => `(SELECT queue FROM ${this.#tables.jobs} FORCE INDEX (lists)
          WHERE state = '${state}' AND queue > ${quote(names.at(-1) ?? '')} ORDER BY queue LIMIT 1)`,
      );
      const [next] = await this.#db.rows(`${nexts.join(' UNION ALL ')} ORDER BY queue LIMIT 1`);
      if (!next) return names;
      names.push(textOf(next.queue));
    }
  }

  async trim({ queue, state, endedBy, limit }: Trim): Promise<number> {
    const { jobs } = this.#tables;
    const isOld = `state = '${state}' AND queue = ${quote(queue)} AND ${IS_NOT_KEPT} AND position <= ${endedBy}`;
    const oldest = await this.#db.rows(
      `SELECT id FROM (
         SELECT id, seq FROM ${jobs} FORCE INDEX (lists) WHERE ${isOld} ORDER BY position, seq LIMIT ${limit}
       ) AS oldest WHERE ${isNotPinned(this.#tables, 'oldest.seq')}`,
    );
    let forgotten = 0;
    for (const rows of batches(oldest, TRIMMED_A_STATEMENT)) {
      const ids = rows.map((row) => textOf(row.id));
      const steps: Step<never>[] = [
        {
          sql: `UPDATE ${jobs} FORCE INDEX (PRIMARY) SET ${FORGET} WHERE id IN (${this.#writes.list(ids)}) AND ${isOld}`,
        },
        { sql: 'SET @dogged_forgotten = ROW_COUNT()' },
        { sql: this.#writes.unlabel(ids) },
      ];
      const [row] = await this.#db.transact(steps, 'SELECT @dogged_forgotten AS count');
      forgotten += Number(row?.count);
    }
    return forgotten;
  }

  async sweep(limit: number): Promise<boolean> {
    const { jobs, gates } = this.#tables;
    const remove = (table: string, key: string, index: string, condition: string): Promise<number> =>
      this.#db.run(
        `DELETE swept FROM (
           SELECT ${key} FROM ${table} FORCE INDEX (${index}) WHERE ${condition} <= ${this.#sqlNow()}
           LIMIT ${limit} FOR UPDATE SKIP LOCKED
         ) chosen STRAIGHT_JOIN ${table} swept FORCE INDEX (PRIMARY) ON swept.${key} = chosen.${key}`,
      );
    const ids = await remove(jobs, 'id', 'lists', `state = 'forgotten' AND queue = '' AND position`);
    const expired = await remove(gates, 'gate', 'expiring', 'expires_at');
    return ids === limit || expired === limit;
  }

  findings(): Promise<StoreFinding[]> {
    return findingsOf(this.#db);
  }

  async close(): Promise<void> {
    this.#watchers.close();
    this.#pool.close();
  }

  #stepsOf(commit: Commit): Step[] {
    const steps = this.#writes.steps(commit);
    if (commit.wakeWatchers)
      steps.push({ sql: `UPDATE ${this.#tables.meta} SET wake_ups = wake_ups + 1 WHERE id = 1` });
    return steps;
  }

  #poll(): () => void {
    const newsSql = (): string =>
      (this.#newsSql ??= newsSqlFor(this.#tables, new Set([...this.#watched].flat())));
    return pollForNews(this.#db, newsSql, () => this.#watchers.wake());
  }
}
