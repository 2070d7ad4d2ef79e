import { throwInDoubt } from '../../../errors.js';
import type { ServerClock } from '../../server-clock.js';
import type {
  Clock,
  Commit,
  CommitResult,
  Exchange,
  ExchangeResult,
  ListSize,
  SizeOptions,
  Store,
  StoredJob,
  StoreFinding,
  StoreSettings,
  Trim,
} from '../../store.js';
import { queuesToWake, Watchers } from '../../watchers.js';
import type { SqlConnection, SqlValue } from '../connection.js';
import { JOB_COLUMNS, jobOf } from '../reads.js';
import { SqlStore } from '../sql-store.js';
import { Alternation } from './alternation.js';
import { COMMIT_ROUTINE } from './commit-routines.js';
import type { PostgresDatabase } from './database.js';
import { EntryPoint } from './entry-point.js';
import { EXCHANGE_ROUTINE, LANES } from './exchange-routines.js';
import { findingsOf } from './findings.js';
import { SWEEP, TRIM } from './history-routines.js';
import { listen } from './listener.js';
import { queuesOf, sizesOf } from './lists.js';
import type { Location } from './location.js';
import { Announcer, isNews, readNews } from './news.js';
import { withoutSorting } from './planned-reads.js';
import { SERVER_TIME } from './plpgsql.js';
import { Vacuum } from './vacuum.js';
import { decodeCommit, decodeExchange, encodeCommit, encodeExchange } from './wire.js';

export class PostgresStore extends SqlStore implements Store {
  /** Much of an exchange's cost is the same for one job as for many, so two small ones lose to a whole one. */
  readonly leastShare = 50;
  readonly #db: PostgresDatabase;
  readonly #reads: SqlConnection;
  readonly #location: Location;
  readonly #givenClock: Clock | undefined;
  readonly #serverClock: ServerClock;
  readonly #commits: EntryPoint;
  readonly #exchanges: EntryPoint;
  readonly #announcer: Announcer;
  readonly #watchers: Watchers;
  readonly #vacuum: Vacuum;
  readonly #alternation = new Alternation();

  constructor(db: PostgresDatabase, location: Location, settings: StoreSettings, serverClock: ServerClock) {
    const { tables, channel } = location;
    const { clock } = settings;
    const reads = withoutSorting(db);
    const onTime = serverClock.observe.bind(serverClock);
    super({ jobs: reads, leases: db, tables, lanes: LANES, now: () => timeInSql(clock), onTime });
    this.#db = db;
    this.#reads = reads;
    this.#location = location;
    this.#givenClock = clock;
    this.#serverClock = serverClock;
    this.#commits = new EntryPoint(db, location, COMMIT_ROUTINE);
    this.#exchanges = new EntryPoint(db, location, EXCHANGE_ROUTINE);
    this.#announcer = new Announcer((payload) => db.query('SELECT pg_notify($1, $2)', [channel, payload]));
    this.#watchers = new Watchers(() => this.#listen());
    this.#vacuum = new Vacuum(db, tables);
  }

  now(): number {
    return (this.#givenClock ?? this.#serverClock).now();
  }

  async commit(commit: Commit): Promise<CommitResult> {
    const sentAt = Date.now();
    const { result, time } = decodeCommit(await this.#write(this.#commits, encodeCommit(commit), commit));
    this.#serverClock.observe(time, sentAt);
    return result;
  }

  async exchange(exchange: Exchange): Promise<ExchangeResult> {
    const sentAt = Date.now();
    const values = encodeExchange(exchange, this.#givenClock?.now() ?? null);
    const send = (): Promise<string> => {
      const sent = this.#write(this.#exchanges, values, exchange);
      // Only now, so that the exchange keeps the connection whose plans and caches are warm.
      this.#vacuum.runIfDue();
      return sent;
    };
    const reply = exchange.lane < LANES ? this.#alternation.run(send) : send();
    const { result, time, nextDueAt, jobs } = decodeExchange(await reply, exchange.worker);
    this.#serverClock.observe(time, sentAt);
    if (result !== 'applied') return result;
    this.#vacuum.countClaims(jobs.length);
    if (jobs.every(isRead)) return { jobs, nextDueAt };
    return { jobs: await this.#read(jobs, exchange.worker).catch(throwInDoubt), nextDueAt };
  }

  /** Fills in the claims that came without their texts. */
  async #read(claims: StoredJob[], worker: string): Promise<StoredJob[]> {
    const unread = claims.filter((job) => !isRead(job)).map((job) => job.handle);
    const rows = await this.#db.rows(
      `SELECT ${JOB_COLUMNS} FROM ${this.#location.tables.jobs}
       WHERE state = 'running' AND holder = ? AND seq = ANY (?)`,
      [worker, `{${unread.join()}}`],
    );
    const found = new Map(rows.map(jobOf).map((job) => [job.handle, job]));
    return claims.flatMap((job) => (isRead(job) ? job : (found.get(job.handle) ?? [])));
  }

  watch(queues: readonly string[], wake: () => void): () => void {
    return this.#watchers.add(queues, wake);
  }

  queues(): Promise<string[]> {
    return queuesOf(this.#reads, this.#location.tables);
  }

  override sizes(states: readonly ListSize['state'][], options?: SizeOptions): Promise<ListSize[]> {
    return sizesOf(this.#db, this.#location.tables, states, this.now(), options);
  }

  async trim({ queue, state, endedBy, limit }: Trim): Promise<number> {
    const sql = `SELECT ${this.#location.tables.named(TRIM)}(?, ?, ?, ?) AS trimmed`;
    const [row] = await this.#db.rows(sql, [state, queue, endedBy, limit]);
    return Number(row?.trimmed);
  }

  async sweep(limit: number): Promise<boolean> {
    const sql = `SELECT ${this.#location.tables.named(SWEEP)}(${timeInSql(this.#givenClock)}, ?) AS more`;
    const [row] = await this.#db.rows(sql, [limit]);
    return row?.more === 't';
  }

  findings(): Promise<StoreFinding[]> {
    return findingsOf(this.#db, this.#location, this.now());
  }

  close(): Promise<void> {
    this.#watchers.close();
    this.#announcer.flush();
    return this.#db.close();
  }

  /** Calls an entry point, and tells the watchers here and elsewhere. */
  async #write(entry: EntryPoint, values: SqlValue[], commit: Commit): Promise<string> {
    const news = queuesToWake(commit);
    if (!isNews(news)) return entry.call(values, null);
    const notifies = this.#location.channel !== null;
    const payload = notifies ? this.#announcer.payloadFor(news) : null;
    const reply = await entry.call(values, payload);
    if (notifies && payload === null) this.#announcer.hold(news);
    this.#watchers.wake(news);
    return reply;
  }

  #listen(): () => void {
    const { channel, listenUrl } = this.#location;
    if (channel === null) return () => {};
    return listen({
      channel,
      newClient: () => this.#db.newClient(listenUrl),
      isVouchedFor: listenUrl !== undefined,
      hear: (payload) => {
        if (payload === undefined) return this.#watchers.wake('all');
        const { sender, news } = readNews(payload);
        if (sender !== this.#announcer.sender) this.#watchers.wake(news);
      },
    });
  }
}

function isRead(claim: StoredJob): boolean {
  return claim.id !== '';
}

function timeInSql(givenClock: Clock | undefined): string {
  return givenClock ? `${givenClock.now()}::bigint` : SERVER_TIME;
}
