import type { Commit, Exchange, Want } from '../../store.js';
import { type SqlConnection, textOf } from '../connection.js';
import type { Tables } from '../tables.js';
import { quote } from './literals.js';

/** Up to here, a visit to every queue costs less than asking first which of them have work. */
const FEW_QUEUES = 4;
const MOST_VISITS = 16;

export interface Visits {
  wants: readonly Want[];
  /** Later wants were left out unseen. */
  isCut: boolean;
}

/** Plain reads of the heads of many lists. A queue costs microseconds here, and several statements in a claim. */
export class Survey {
  readonly #db: SqlConnection;
  readonly #jobs: string;
  readonly #now: () => string;

  constructor(db: SqlConnection, { jobs }: Tables, now: () => string) {
    this.#db = db;
    this.#jobs = jobs;
    this.#now = now;
  }

  /** An expression for the first position in a list, or NULL. Its queue is quoted, or that of a `wanted` row. */
  head(state: 'waiting' | 'scheduled', queue?: string): string {
    // MySQL sorts a whole list unless the order names a queue that varies, and MariaDB if it names a constant one.
    return `(SELECT position FROM ${this.#jobs} FORCE INDEX (lists) WHERE state = '${state}'
      AND queue = ${queue ?? 'wanted.name'} ORDER BY ${queue ? '' : 'queue, '}position LIMIT 1)`;
  }

  async nextDueAt(wants: readonly Want[]): Promise<number | null> {
    if (wants.length === 0) return null;
    const queues = queuesOf(wants);
    const heads =
      queues.length <= FEW_QUEUES
        ? queues.map((queue) => `SELECT ${this.head('scheduled', quote(queue))} AS due`).join(' UNION ALL ')
        : `SELECT ${this.head('scheduled')} AS due FROM ${tableOf(queues)}`;
    const [row] = await this.#db.rows(`SELECT MIN(due) AS due FROM (${heads}) heads`);
    return row?.due === null ? null : Number(row?.due);
  }

  /** The first wants whose queues have a job that is due, or are given one by the exchange itself. */
  async worthAVisit(exchange: Exchange): Promise<Visits> {
    const wants = exchange.limit > 0 ? exchange.wants.filter((want) => want.limit > 0) : [];
    const queues = queuesOf(wants);
    if (queues.length <= FEW_QUEUES) return { wants, isCut: false };

    const fed = await this.#fedBy(exchange);
    const rows = await this.#db.rows(`SELECT name FROM ${tableOf(queues)}
      WHERE ${this.head('waiting')} IS NOT NULL
        OR ${this.head('scheduled')} <= ${this.#now()}
        ${fed.length > 0 ? `OR name IN (${fed.map(quote).join()})` : ''}
      LIMIT ${MOST_VISITS}`);
    const found = rows.map((row) => textOf(row.name));
    const firstUnseen = found.length === MOST_VISITS && queues[queues.indexOf(found.at(-1) as string) + 1];
    const seen = firstUnseen
      ? wants.slice(
          0,
          wants.findIndex(({ queue }) => queue === firstUnseen),
        )
      : wants;
    return { wants: seen.filter(({ queue }) => found.includes(queue)), isCut: seen !== wants };
  }

  async #fedBy({ moves, inserts, wakes }: Commit): Promise<string[]> {
    const woken = wakes.map(
      ({ lot, count }) => `(SELECT queue FROM ${this.#jobs} FORCE INDEX (lots)
        WHERE lot = ${quote(lot)} ORDER BY job_rank, seq LIMIT ${count})`,
    );
    const rows = woken.length > 0 ? await this.#db.rows(woken.join(' UNION ALL ')) : [];
    const placed = [...moves, ...inserts].filter(({ state }) => state === 'waiting' || state === 'scheduled');
    return [...new Set([...placed.map((job) => job.queue), ...rows.map((row) => textOf(row.queue))])];
  }
}

export function queuesOf(wants: readonly Want[]): string[] {
  return [...new Set(wants.map((want) => want.queue))];
}

/** Its rows are read in the order of the names. */
function tableOf(queues: readonly string[]): string {
  return `JSON_TABLE(${quote(JSON.stringify(queues))}, '$[*]' COLUMNS (name VARBINARY(80) PATH '$')) wanted`;
}
