import { isLocked, throwInDoubt } from '../../../errors.js';
import type { Conflict, Exchange, ExchangeResult, Want } from '../../store.js';
import { textOf } from '../connection.js';
import type { Tables } from '../tables.js';
import { claimsOf, MysqlClaims } from './claims.js';
import type { MysqlDatabase, Step } from './database.js';
import { quote } from './literals.js';
import { queuesOf, Survey } from './survey.js';

const PROMOTE_FOR_MS = 1000;
/** A due time that has passed, for claims that may have left work behind. */
const LOOK_AGAIN = 0;

type ExchangeStep = Step<Conflict | 'not_its_turn'>;

/** Settles and claims, in one transaction and one round trip. */
export class MysqlExchanges {
  readonly #db: MysqlDatabase;
  readonly #tables: Tables;
  readonly #now: () => string;
  readonly #claims: MysqlClaims;
  readonly #survey: Survey;
  /** The lanes whose last exchange has had no answer. */
  readonly #unanswered = new Set<string>();
  /** Checking that nothing is due costs less than promoting nothing, so that starts only when the check fails. */
  #promoteUntil = 0;

  /** `now` gives an SQL expression for the store's clock. */
  constructor(db: MysqlDatabase, tables: Tables, now: () => string) {
    this.#db = db;
    this.#tables = tables;
    this.#now = now;
    this.#claims = new MysqlClaims(tables, now);
    this.#survey = new Survey(db, tables, now);
  }

  async apply(exchange: Exchange, commit: readonly Step[]): Promise<ExchangeResult> {
    const lane = this.#laneOf(exchange);
    const isRepeat = this.#unanswered.has(lane);
    this.#unanswered.add(lane);
    let result = await this.#send(exchange, commit).catch((error: unknown) =>
      this.#unlessApplied(exchange, error),
    );
    if (isRepeat && typeof result === 'string' && result !== 'retired')
      result = await this.#shutOutCopies(exchange, result);
    this.#unanswered.delete(lane);
    return result;
  }

  async #send(exchange: Exchange, commit: readonly Step[]): Promise<ExchangeResult> {
    const { wants, isCut } = await this.#survey.worthAVisit(exchange);
    const queues = quotedQueuesOf(wants);
    const read = queues.length > 0 ? this.#claims.read(exchange, queues) : undefined;
    const promotes = performance.now() < this.#promoteUntil || schedulesJobs(exchange);
    const steps: ExchangeStep[] = [
      this.#takeTurn(exchange, promotes ? [] : queues),
      ...commit,
      ...(promotes ? queues.map((queue) => ({ sql: this.#claims.promote(queue) })) : []),
      ...this.#claims.take(exchange, wants).map((sql) => ({ sql })),
    ];
    const result = await this.#db.transact(steps, read);
    if (result === 'not_its_turn') {
      if (promotes) return this.#outOfTurn(exchange);
      this.#promoteUntil = performance.now() + PROMOTE_FOR_MS;
      return this.#send(exchange, commit);
    }
    if (typeof result === 'string') return result;
    const jobs = claimsOf(exchange, result);
    if (jobs.length >= exchange.limit) return { jobs, nextDueAt: null };
    return { jobs, nextDueAt: isCut ? LOOK_AGAIN : await this.#survey.nextDueAt(exchange.wants) };
  }

  // Also an exchange that does nothing is recorded: a copy of it may still be on its way, and must not claim.
  #takeTurn(exchange: Exchange, withNothingDue: readonly string[]): ExchangeStep {
    const { lanes, gates } = this.#tables;
    const { number, guard } = exchange;
    const nothingDue = withNothingDue.map(
      (queue) => `AND COALESCE(${this.#survey.head('scheduled', queue)} > ${this.#now()}, TRUE)`,
    );
    const sql = `UPDATE ${lanes} SET exchange = ${number}, conflict = NULL
      WHERE ${this.#laneOf(exchange)} AND exchange < ${number}
        AND COALESCE((SELECT version FROM ${gates} WHERE gate = ${quote(guard.key)}), '') = ${quote(guard.expected)}
        ${nothingDue.join(' ')}`;
    return { sql, rows: 1, otherwise: 'not_its_turn' };
  }

  // The reads after the commit can meet a lock too: that of a whole table.
  async #unlessApplied(exchange: Exchange, error: unknown): Promise<ExchangeResult> {
    if (!isLocked(error)) throw error;
    const answer = await this.#outOfTurn(exchange).catch(throwInDoubt);
    if (answer === 'stale_gate') throw error;
    return answer;
  }

  // A conflict is rolled back with its turn, so an earlier copy that the network has held up could still apply.
  async #shutOutCopies(exchange: Exchange, conflict: Conflict): Promise<ExchangeResult> {
    const recorded = await this.#db.run(
      `UPDATE ${this.#tables.lanes} SET exchange = ${exchange.number}, conflict = '${conflict}'
       WHERE ${this.#laneOf(exchange)} AND exchange < ${exchange.number}`,
    );
    return recorded === 1 ? conflict : this.#outOfTurn(exchange);
  }

  async #outOfTurn(exchange: Exchange): Promise<ExchangeResult> {
    const { number, wants } = exchange;
    const [row] = await this.#db.rows(
      `SELECT exchange, conflict FROM ${this.#tables.lanes} WHERE ${this.#laneOf(exchange)}`,
    );
    if (!row) return 'retired';
    const last = Number(row.exchange);
    if (last < number) return 'stale_gate';
    if (last === number && row.conflict) return textOf(row.conflict) as Conflict;
    const mayHaveClaimed = last === number && wants.length > 0;
    const rows = mayHaveClaimed
      ? await this.#db.rows(this.#claims.read(exchange, quotedQueuesOf(wants)))
      : [];
    return { jobs: claimsOf(exchange, rows), nextDueAt: LOOK_AGAIN };
  }

  #laneOf({ worker, lane }: Exchange): string {
    return `worker = ${quote(worker)} AND lane = ${lane}`;
  }
}

function quotedQueuesOf(wants: readonly Want[]): string[] {
  return queuesOf(wants).map(quote);
}

function schedulesJobs({ moves, inserts }: Exchange): boolean {
  return [moves, inserts].some((jobs) => jobs.some((job) => job.state === 'scheduled'));
}
