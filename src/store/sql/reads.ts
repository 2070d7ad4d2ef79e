import { answerTo, type Script } from '../script.js';
import {
  type Gate,
  HISTORY_START,
  HISTORY_STATES,
  type HistoryState,
  type ListSize,
  type Scan,
  type SizeOptions,
  type StoredJob,
  type StoredState,
} from '../store.js';
import { placeholders, type SqlConnection, type SqlRow, type SqlValue, textOf } from './connection.js';
import type { Tables } from './tables.js';

export const JOB_COLUMNS = 'seq, id, queue, state, job_rank, job_at, holder, revision, ledger, body';
const KEYS_A_STATEMENT = 500;

/** A condition on a job of a history list. */
export const IS_NOT_KEPT = `position >= ${HISTORY_START}`;

/** A condition on the job with this `seq`. It joins no tables, so that each planner takes the two indexes. */
export function isNotPinned({ labels, gates }: Tables, seq: string): string {
  return `(SELECT max((SELECT 1 FROM ${gates} WHERE gate = own.label)) FROM ${labels} AS own WHERE own.seq = ${seq}) IS NULL`;
}

/** The reads that are the same on every SQL store. */
export class SqlReads {
  readonly #db: SqlConnection;
  readonly #tables: Tables;
  readonly #suffix: string;

  /** `suffix` ends each read by key: a locking clause, where a snapshot would hide the latest rows. */
  constructor(db: SqlConnection, tables: Tables, suffix = '') {
    this.#db = db;
    this.#tables = tables;
    this.#suffix = suffix;
  }

  *get(ids: readonly string[]): Script<StoredJob[]> {
    return (yield* this.#byKey(`SELECT ${JOB_COLUMNS} FROM ${this.#tables.jobs} WHERE id`, ids)).map(jobOf);
  }

  *gates(keys: readonly string[]): Script<Gate[]> {
    const select = `SELECT gate, version, state FROM ${this.#tables.gates} WHERE gate`;
    return (yield* this.#byKey(select, keys)).map(gateOf);
  }

  *scan({ queue, state, descending, min, max, after, limit }: Scan): Script<StoredJob[]> {
    const [order, beyond] = descending ? ['DESC', '<'] : ['ASC', '>'];
    const lowest = min ?? Number.MIN_SAFE_INTEGER;
    const highest = max ?? Number.MAX_SAFE_INTEGER;
    const page = (condition: string, values: SqlValue[], count: number): Script<StoredJob[]> =>
      this.#jobs(
        `WHERE state = '${state}' AND queue = ? AND ${condition}
         ORDER BY position ${order}, seq ${order} LIMIT ${count}`,
        [queue, ...values],
      );
    if (!after) return yield* page('position BETWEEN ? AND ?', [lowest, highest], limit);

    // Two plain ranges, because not every planner turns a row comparison into one.
    const ties = yield* page(`position = ? AND seq ${beyond} ?`, [after.position, after.handle], limit);
    if (ties.length === limit) return ties;
    const rest = descending ? [lowest, after.position - 1] : [after.position + 1, highest];
    return ties.concat(yield* page('position BETWEEN ? AND ?', rest, limit - ties.length));
  }

  *labelled(
    label: string,
    limit: number,
    after?: StoredJob['handle'],
    ascending = false,
  ): Script<StoredJob[]> {
    const [order, beyond, start] = ascending ? ['ASC', '>', 0] : ['DESC', '<', Number.MAX_SAFE_INTEGER];
    const found = yield* answerTo(
      this.#db.rows(
        `SELECT seq FROM ${this.#tables.labels} WHERE label = ? AND seq ${beyond} ? ORDER BY seq ${order} LIMIT ${limit}`,
        [label, after ?? start],
      ),
    );
    if (found.length === 0) return [];
    const seqs = found.map((row) => Number(row.seq));
    return yield* this.#jobs(`WHERE seq IN (${placeholders(seqs.length)}) ORDER BY seq ${order}`, seqs);
  }

  running(worker?: string): Script<StoredJob[]> {
    return worker === undefined
      ? this.#jobs(`WHERE state = 'running'`, [])
      : this.#jobs(`WHERE state = 'running' AND holder = ?`, [worker]);
  }

  /** `now` is an SQL expression. */
  async sizes(states: readonly ListSize['state'][], now: string, options?: SizeOptions): Promise<ListSize[]> {
    const sizes: ListSize[] = [];
    for (const state of states) {
      const due = state === 'scheduled' ? `count(CASE WHEN position <= ${now} THEN 1 END)` : '0';
      const isHistory = HISTORY_STATES.includes(state as HistoryState);
      const bytes =
        isHistory && options?.bytes !== false
          ? `sum(CASE WHEN ${IS_NOT_KEPT} THEN octet_length(body) + octet_length(ledger) ELSE 0 END)`
          : '0';
      const counted = isHistory && options?.kept === false ? `AND ${IS_NOT_KEPT}` : '';
      const rows = await this.#db.rows(
        `SELECT queue, count(*) AS count, ${due} AS due, ${bytes} AS bytes
         FROM ${this.#tables.jobs} WHERE state = '${state}' ${counted} GROUP BY queue`,
      );
      for (const row of rows) {
        const numbers = { count: Number(row.count), due: Number(row.due), bytes: Number(row.bytes) };
        sizes.push({ queue: textOf(row.queue), state, ...numbers });
      }
    }
    return sizes;
  }

  async scanGates(prefix: string, limit: number, afterKey = ''): Promise<Gate[]> {
    // Keys are printable ASCII, so DEL sorts after all that begin with the prefix.
    const rows = await this.#db.rows(
      `SELECT gate, version, state FROM ${this.#tables.gates}
       WHERE gate ${afterKey < prefix ? '>=' : '>'} ? AND gate < ? ORDER BY gate LIMIT ${limit}`,
      [afterKey < prefix ? prefix : afterKey, `${prefix}\x7f`],
    );
    return rows.map(gateOf);
  }

  *#jobs(clauses: string, values: SqlValue[]): Script<StoredJob[]> {
    return (yield* answerTo(
      this.#db.rows(`SELECT ${JOB_COLUMNS} FROM ${this.#tables.jobs} ${clauses}`, values),
    )).map(jobOf);
  }

  *#byKey(select: string, keys: readonly string[]): Script<SqlRow[]> {
    const rows: SqlRow[] = [];
    for (let start = 0; start < keys.length; start += KEYS_A_STATEMENT) {
      const some = keys.slice(start, start + KEYS_A_STATEMENT);
      const sql = `${select} IN (${placeholders(some.length)}) ${this.#suffix}`;
      rows.push(...(yield* answerTo(this.#db.rows(sql, some))));
    }
    return rows;
  }
}

export function jobOf(row: SqlRow): StoredJob {
  return {
    id: textOf(row.id),
    queue: textOf(row.queue),
    state: textOf(row.state) as StoredState,
    rank: Number(row.job_rank),
    at: Number(row.job_at),
    holder: textOf(row.holder),
    ledger: textOf(row.ledger),
    body: textOf(row.body),
    revision: Number(row.revision),
    handle: Number(row.seq),
  };
}

function gateOf(row: SqlRow): Gate {
  return { key: textOf(row.gate), version: textOf(row.version), state: textOf(row.state) };
}
