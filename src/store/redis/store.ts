import type {
  Commit,
  CommitResult,
  Exchange,
  ExchangeResult,
  Gate,
  ListSize,
  SizeOptions,
  Scan,
  Store,
  StoredJob,
  StoreFinding,
  Trim,
  WorkerRecord,
} from '../store.js';
import { Watchers } from '../watchers.js';
import type { RedisConnection } from './connection.js';
import type { ScriptReply } from './link.js';
import { COMMIT } from './lua/commit.js';
import { DISPATCH } from './lua/dispatch.js';
import { EXCHANGE, type ExchangeInput, type ExchangeReply } from './lua/exchange.js';
import { REGISTER, RENEW, RETIRE, UNREGISTER, WORKERS, workerOf } from './lua/leases.js';
import { PLAIN_EXCHANGE } from './lua/plain-exchange.js';
import { GATES, type GateRow, GET, LABELLED, QUEUES, RUNNING, SCAN, SCAN_GATES, SIZES } from './lua/reads.js';
import { WAKE_CHANNEL } from './lua/script.js';
import { SWEEP, TRIM } from './lua/upkeep.js';
import { plainDispatch, plainExchange } from './plain.js';
import { ALL_QUEUES, planOf } from './plan.js';
import { forgottenJob, jobsOf, markRunning } from './records.js';
import { findingsOf } from './server-info.js';

/** A script blocks the server, so a long read is made in parts. */
const READ_AT_ONCE = 1000;
/** An exchange that turns out not to be plain takes two round trips, so this many more are not taken for plain. */
const REST_OF_PLAIN = 16;

export class RedisStore implements Store {
  /** Redis works on one exchange while the worker runs the jobs of the other. */
  readonly lanes = 2;
  readonly #redis: RedisConnection;
  readonly #watchers = new Watchers(() => this.#listen());
  #restOfPlain = 0;

  constructor(redis: RedisConnection) {
    this.#redis = redis;
  }

  now(): number {
    return this.#redis.now();
  }

  commit(commit: Commit): Promise<CommitResult> {
    const plain = plainDispatch(commit);
    if (plain) return this.#redis.run(DISPATCH, plain.input, plain.texts);
    const texts: string[] = [];
    return this.#redis.run(COMMIT, planOf(commit, texts), texts);
  }

  async commitBehind(commit: Commit, id: string): Promise<boolean> {
    const plain = plainDispatch(commit, id);
    return plain !== undefined && (await this.#redis.run(DISPATCH, plain.input, plain.texts)) === 'applied';
  }

  async exchange(exchange: Exchange): Promise<ExchangeResult> {
    const plain = this.#restOfPlain-- <= 0 && plainExchange(exchange);
    let answer = plain && (await this.#redis.runTimed(PLAIN_EXCHANGE, plain.input, plain.texts));
    if (answer && !answer[1]) this.#restOfPlain = REST_OF_PLAIN;
    if (!answer || !answer[1]) answer = await this.#inFull(exchange);
    const now = answer[0];
    const reply = answer[1] as ExchangeReply;
    if (typeof reply === 'string') return reply;
    const jobs = jobsOf(reply);
    for (const job of jobs) if (job.state !== 'running') markRunning(job, exchange.worker, now);
    return { jobs, nextDueAt: reply[4] ?? null };
  }

  #inFull(exchange: Exchange): Promise<ScriptReply<ExchangeReply>> {
    const { worker, lane, number, guard, wants, limit } = exchange;
    const texts: string[] = [];
    const input: ExchangeInput = {
      worker,
      lane: String(lane),
      number: String(number),
      guard,
      queues: wants.map((want) => want.queue),
      shares: wants.map((want) => Math.min(want.limit, limit)),
      limit,
      plan: planOf(exchange, texts),
    };
    return this.#redis.runTimed(EXCHANGE, input, texts);
  }

  watch(queues: readonly string[], wake: () => void): () => void {
    return this.#watchers.add(queues, wake);
  }

  get(ids: readonly string[]): Promise<StoredJob[]> {
    return inParts([...new Set(ids)], async (some) => {
      const [jobs, forgotten] = await this.#redis.run(GET, {}, some);
      return jobsOf(jobs).concat(forgotten.map(([id, handle]) => forgottenJob(id, handle)));
    });
  }

  async scan(scan: Scan): Promise<StoredJob[]> {
    return jobsOf(await this.#redis.run(SCAN, scan));
  }

  async labelled(
    label: string,
    limit: number,
    after?: StoredJob['handle'],
    ascending?: boolean,
  ): Promise<StoredJob[]> {
    return jobsOf(await this.#redis.run(LABELLED, { label, limit, after, ascending }));
  }

  async running(worker?: string): Promise<StoredJob[]> {
    return jobsOf(await this.#redis.run(RUNNING, { worker }));
  }

  queues(): Promise<string[]> {
    return this.#redis.run(QUEUES, {});
  }

  async sizes(states: readonly ListSize['state'][], options?: SizeOptions): Promise<ListSize[]> {
    const kept = options?.kept ?? true;
    const rows = await inParts(await this.queues(), (queues) =>
      this.#redis.run(SIZES, { queues, states, kept }),
    );
    return rows.map(([queue, state, count, due, bytes]) => ({ queue, state, count, due, bytes }));
  }

  trim(trim: Trim): Promise<number> {
    return this.#redis.run(TRIM, trim);
  }

  async sweep(limit: number): Promise<boolean> {
    return (await this.#redis.run(SWEEP, { limit })) === limit;
  }

  async gates(keys: readonly string[]): Promise<Gate[]> {
    return (await this.#redis.run(GATES, { keys })).map(gateOf);
  }

  async scanGates(prefix: string, limit: number, afterKey = ''): Promise<Gate[]> {
    const lowest = afterKey < prefix ? `[${prefix}` : `(${afterKey}`;
    // Keys are printable ASCII, so DEL sorts after all that begin with the prefix.
    return (await this.#redis.run(SCAN_GATES, { lowest, highest: `(${prefix}\x7f`, limit })).map(gateOf);
  }

  async register(worker: string, leaseMs: number, info: string): Promise<void> {
    await this.#redis.run(REGISTER, { worker, leaseMs, info, lanes: this.lanes });
  }

  async renew(worker: string, leaseMs: number): Promise<boolean> {
    return (await this.#redis.run(RENEW, { worker, leaseMs })) === 1;
  }

  async workers(): Promise<WorkerRecord[]> {
    return (await this.#redis.run(WORKERS, {})).map(workerOf);
  }

  async retire(worker: string, when: 'now' | 'if_expired'): Promise<boolean> {
    return (await this.#redis.run(RETIRE, { worker, when })) === 1;
  }

  unregister(worker: string): Promise<void> {
    return this.#redis.run(UNREGISTER, { worker });
  }

  async findings(): Promise<StoreFinding[]> {
    return findingsOf(await this.#redis.info());
  }

  close(): Promise<void> {
    this.#watchers.close();
    return this.#redis.close();
  }

  #listen(): () => void {
    return this.#redis.subscribe(
      WAKE_CHANNEL,
      (message) => this.#watchers.wake(message === ALL_QUEUES ? 'all' : new Set(message.split(' '))),
      () => this.#watchers.wake(),
    );
  }
}

async function inParts<T>(names: string[], read: (some: string[]) => Promise<T[]>): Promise<T[]> {
  const parts: T[][] = [];
  for (let start = 0; start < names.length; start += READ_AT_ONCE) {
    parts.push(await read(names.slice(start, start + READ_AT_ONCE)));
  }
  return parts.flat();
}

function gateOf([key, version, state]: GateRow): Gate {
  return { key, version, state };
}
