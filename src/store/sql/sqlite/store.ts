import { runScript } from '../../script.js';
import {
  type Clock,
  type Commit,
  type CommitResult,
  type Exchange,
  type ExchangeResult,
  HISTORY_STATES,
  type ListSize,
  type SizeOptions,
  type Store,
  type StoreFinding,
  type Trim,
} from '../../store.js';
import { Watchers } from '../../watchers.js';
import { IS_NOT_KEPT, isNotPinned, SqlReads } from '../reads.js';
import { announce, SqlStore, UNFORGOTTEN_STATES } from '../sql-store.js';
import type { Tables } from '../tables.js';
import type { SqliteDatabase } from './database.js';
import { SqliteExchanges } from './exchanges.js';
import { withBodies } from './schema.js';
import { FORGET, isOneStatement, SqliteWrites } from './writes.js';

export class SqliteStore extends SqlStore implements Store {
  readonly lost: Promise<Error>;
  readonly #db: SqliteDatabase;
  readonly #leases: SqliteDatabase;
  readonly #tables: Tables;
  readonly #clock: Clock;
  readonly #writes: SqliteWrites;
  readonly #exchanges: SqliteExchanges;
  readonly #watchers: Watchers = new Watchers(() => this.#db.watch(() => this.#watchers.wake()));

  constructor(db: SqliteDatabase, leases: SqliteDatabase, tables: Tables, clock: Clock) {
    super({ jobs: db, leases, tables: withBodies(tables), lanes: 1, now: () => String(clock.now()) });
    this.lost = Promise.race([db.lost, leases.lost]);
    this.#db = db;
    this.#leases = leases;
    this.#tables = tables;
    this.#clock = clock;
    this.#writes = new SqliteWrites(db.direct, tables);
    this.#exchanges = new SqliteExchanges(db, this.#writes, tables);
  }

  now(): number {
    return this.#clock.now();
  }

  async commit(commit: Commit): Promise<CommitResult> {
    const apply = (): CommitResult => runScript(this.#writes.apply(commit)) as CommitResult;
    const result = await (isOneStatement(commit)
      ? this.#db.whenFree(apply)
      : this.#db.write(apply, (outcome) => outcome === 'applied'));
    if (result === 'applied') announce(this.#watchers, commit);
    return result;
  }

  async exchange(exchange: Exchange): Promise<ExchangeResult> {
    const result = await this.#db.whenFree(() => this.#exchanges.apply(exchange, this.now()), 'exchange');
    if (typeof result === 'object') announce(this.#watchers, exchange);
    return result;
  }

  override async retire(worker: string, when: 'now' | 'if_expired'): Promise<boolean> {
    const isRetired = await super.retire(worker, when);
    if (isRetired) this.#exchanges.forget(worker);
    return isRetired;
  }

  watch(queues: readonly string[], wake: () => void): () => void {
    return this.#watchers.add(queues, wake);
  }

  async queues(): Promise<string[]> {
    const { jobs } = this.#tables;
    // Steps from one list to the next in the index, instead of reading every job.
    const rows = await this.#db.rows(
      `WITH RECURSIVE lists (list_state, list_queue) AS (
         SELECT value, '' FROM json_each(?)
         UNION ALL
         SELECT list_state, (SELECT min(queue) FROM ${jobs} WHERE state = list_state AND queue > list_queue)
         FROM lists WHERE list_queue IS NOT NULL
       )
       SELECT DISTINCT list_queue FROM lists WHERE list_queue <> ''`,
      [JSON.stringify(UNFORGOTTEN_STATES)],
    );
    return rows.map((row) => row.list_queue as string);
  }

  // Through the view each large body would be read, and here only its length is.
  override async sizes(states: readonly ListSize['state'][], options?: SizeOptions): Promise<ListSize[]> {
    const sizes = await new SqlReads(this.#db, this.#tables).sizes(states, String(this.now()), options);
    if (options?.bytes === false || !HISTORY_STATES.some((state) => states.includes(state))) return sizes;
    const apart = await this.#db.rows(
      `SELECT queue, state, sum(octet_length(large.body)) AS bytes
       FROM ${this.#tables.named('bodies')} AS large CROSS JOIN ${this.#tables.jobs} USING (seq)
       WHERE state IN (SELECT value FROM json_each(?)) AND ${IS_NOT_KEPT} GROUP BY queue, state`,
      [JSON.stringify(HISTORY_STATES)],
    );
    const bytes = new Map(
      apart.map((row) => [`${row.queue as string} ${row.state as string}`, row.bytes as number]),
    );
    return sizes.map((size) => ({
      ...size,
      bytes: size.bytes + (bytes.get(`${size.queue} ${size.state}`) ?? 0),
    }));
  }

  trim({ queue, state, endedBy, limit }: Trim): Promise<number> {
    const { jobs, labels } = this.#tables;
    const db = this.#db.direct;
    const oldest = `SELECT seq FROM (
                      SELECT seq FROM ${jobs} WHERE state = '${state}' AND queue = ? AND ${IS_NOT_KEPT} AND position <= ?
                      ORDER BY position, seq LIMIT ?
                    ) AS oldest WHERE ${isNotPinned(this.#tables, 'oldest.seq')}`;
    const values = [queue, endedBy, limit];
    return this.#db.write(() => {
      db.run(`DELETE FROM ${labels} WHERE seq IN (${oldest})`, values);
      return db.run(`UPDATE ${jobs} SET ${FORGET} WHERE seq IN (${oldest})`, values);
    });
  }

  sweep(limit: number): Promise<boolean> {
    const { jobs, gates } = this.#tables;
    const db = this.#db.direct;
    return this.#db.write(() => {
      const values = [this.now(), limit];
      const ids = db.run(
        `DELETE FROM ${jobs} WHERE seq IN (
           SELECT seq FROM ${jobs} WHERE state = 'forgotten' AND queue = '' AND position <= ? LIMIT ?
         )`,
        values,
      );
      const expired = db.run(
        `DELETE FROM ${gates} WHERE gate IN (SELECT gate FROM ${gates} WHERE expires_at <= ? LIMIT ?)`,
        values,
      );
      return ids === limit || expired === limit;
    });
  }

  async findings(): Promise<StoreFinding[]> {
    const [row] = await this.#db.rows('PRAGMA synchronous');
    if (Number(row?.synchronous) >= 2) return [];
    const message =
      'SQLite does not sync each commit, so a power cut can lose accepted jobs. Take "synchronous" out of the URL.';
    return [{ code: 'no_persistence', message }];
  }

  async close(): Promise<void> {
    this.#watchers.close();
    this.#db.close();
    this.#leases.close();
  }
}
