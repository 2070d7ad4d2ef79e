import type { Exchange, StoredJob, Want } from '../../store.js';
import { type SqlRow, textOf } from '../connection.js';
import type { Tables } from '../tables.js';
import { quote } from './literals.js';

/** Two claims at one head cost the server more than their overlap gains. */
export const LANES = 1;
const PROMOTED_AT_ONCE = 1000;
const ROOM = '@dogged_room';

type ClaimFields = [
  id: string,
  seq: string,
  queue: string,
  rank: string,
  at: string,
  revision: string,
  ledger: string,
];

/** The statements that take jobs off the heads of lists. A queue is given quoted. */
export class MysqlClaims {
  readonly #jobs: string;
  readonly #now: () => string;

  constructor({ jobs }: Tables, now: () => string) {
    this.#jobs = jobs;
    this.#now = now;
  }

  promote(queue: string): string {
    const due = `state = 'scheduled' AND queue = ${queue} AND position <= ${this.#now()}`;
    return this.#update(
      this.#head(due, PROMOTED_AT_ONCE),
      `job.state = 'waiting', job.position = job.job_rank`,
    );
  }

  take(exchange: Exchange, wants: readonly Want[]): string[] {
    const { worker, limit } = exchange;
    const running = `job.state = 'running', job.position = ${stampOf(exchange)},
      job.holder = ${quote(worker)}, job.job_at = ${this.#now()}`;
    const sharesOf = (some: readonly Want[]): number =>
      some.reduce((sum, want) => sum + Math.min(want.limit, limit), 0);
    const isCounted = sharesOf(wants) > limit;
    const statements: string[] = [];
    for (const [turn, want] of wants.entries()) {
      const first = wants.findIndex(({ queue }) => queue === want.queue);
      const [position, seq] = [`@dogged_position_${first}`, `@dogged_seq_${first}`];
      const list = `state = 'waiting' AND queue = ${quote(want.queue)}`;
      const rest = `${list} AND (position = ${position} AND seq >= ${seq} OR position > ${position})`;
      const most = Math.min(want.limit, limit);
      if (isCounted && turn > 0) statements.push(`SET ${ROOM} = ${turn === 1 ? limit : ROOM} - ROW_COUNT()`);
      // Jobs that have left a list stay at its head until InnoDB purges them. A plain read gets past them many
      // times faster than a locking one, so it finds where that one starts.
      if (turn === first) {
        statements.push(`SELECT position, seq INTO ${position}, ${seq}
          FROM ${this.#jobs} FORCE INDEX (lists) WHERE ${list} ORDER BY position, seq LIMIT 1`);
      }
      if (sharesOf(wants.slice(0, turn + 1)) <= limit) {
        statements.push(this.#update(this.#head(rest, most), running));
      } else {
        // LIMIT takes no variable, so the head is numbered, and cut to the room that earlier wants have left.
        const numbered = `SELECT id, ROW_NUMBER() OVER (ORDER BY position, seq) AS place
          FROM (${this.#head(`${rest} AND ${ROOM} > 0`, most)}) head`;
        statements.push(`${this.#update(numbered, running)} WHERE chosen.place <= ${ROOM}`);
      }
    }
    return statements;
  }

  /** For `claimsOf`. Few columns, because each costs the client more than its bytes do. No field can hold a tab. */
  read(exchange: Exchange, queues: readonly string[]): string {
    return `SELECT CONCAT_WS('\t', id, seq, queue, job_rank, job_at, revision, ledger) AS fields, body
      FROM ${this.#jobs} FORCE INDEX (lists)
      WHERE state = 'running' AND queue IN (${queues.join()}) AND position = ${stampOf(exchange)}
        AND holder = ${quote(exchange.worker)}`;
  }

  /** The index supplies the order: a sort would lock the whole list. */
  #head(condition: string, limit: number): string {
    return `SELECT id, position, seq FROM ${this.#jobs} FORCE INDEX (lists) WHERE ${condition}
      ORDER BY position, seq LIMIT ${limit} FOR UPDATE SKIP LOCKED`;
  }

  #update(chosen: string, assignments: string): string {
    return `UPDATE (${chosen}) chosen
      STRAIGHT_JOIN ${this.#jobs} job FORCE INDEX (PRIMARY) ON job.id = chosen.id SET ${assignments}`;
  }
}

/**
 * Running jobs are in no list, so their position is free to say which exchange claimed them: MySQL has no
 * UPDATE ... RETURNING. It is below zero, where no move from `running` to `running` puts a job.
 */
function stampOf({ number, lane }: Exchange): number {
  return -(number * (LANES + 1) + lane);
}

/** The rows come in no order, so the wants are served from them once more. */
export function claimsOf({ worker, wants }: Exchange, rows: readonly SqlRow[]): StoredJob[] {
  const left = rows.map((row): StoredJob => {
    const [id, seq, queue, rank, at, revision, ledger] = textOf(row.fields).split('\t') as ClaimFields;
    // biome-ignore format: the placement, then the rest
    return {
      queue, state: 'running', rank: Number(rank), at: Number(at), holder: worker, ledger,
      id, body: textOf(row.body), revision: Number(revision), handle: Number(seq),
    };
  });
  left.sort((one, other) => one.rank - other.rank || Number(one.handle) - Number(other.handle));
  if (wants.length === 1) return left;
  const served = new Set<StoredJob>();
  for (const { queue, limit } of wants) {
    const next = left.filter((job) => job.queue === queue && !served.has(job));
    for (const job of next.slice(0, limit)) served.add(job);
  }
  return [...served];
}
