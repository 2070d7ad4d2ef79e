import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import type { Client, ClientConfig, Pool, PoolClient, PoolConfig, QueryConfig, QueryResult } from 'pg';
import { DoggedError } from '../../../errors.js';
import { loadClient } from '../../load-client.js';
import type { StoreSettings } from '../../store.js';
import { numbered, type SqlConnection, type SqlRow, type SqlValue } from '../connection.js';
import { isWorthRepeating, openingFailure, statementFailure, unreachable } from './failures.js';
import { keepsSession } from './session.js';

type Library = typeof import('pg').default;

const ANSWER_WITHIN_MS = 10_000;
/** For exchanges, a vacuum and all else. Each is opened when it is needed. */
const MOST_CONNECTIONS = 4;

/** A store's own connections. Each statement is one transaction, so a pooler may stand between. */
export class PostgresDatabase implements SqlConnection {
  readonly dialect = 'postgres';
  readonly #pg: Library;
  readonly #subject: string;
  readonly #settings: StoreSettings;
  readonly #pool: Pool;
  readonly #keepsSession = new WeakMap<PoolClient, boolean>();
  #calls = 0;
  #onIdle: (() => void) | undefined;
  #closing: Promise<void> | undefined;

  static async open(settings: StoreSettings, subject: string): Promise<PostgresDatabase> {
    const { default: pg } = await loadClient('pg', 'A postgres:// URL', () => import('pg'));
    try {
      const db = new PostgresDatabase(pg, settings, subject);
      (await db.#pool.connect()).release();
      return db;
    } catch (error) {
      throw openingFailure(subject, error);
    }
  }

  private constructor(pg: Library, settings: StoreSettings, subject: string) {
    this.#pg = pg;
    this.#subject = subject;
    this.#settings = settings;
    this.#pool = new pg.Pool({ max: MOST_CONNECTIONS, ...this.#config(settings.url), allowExitOnIdle: true });
    // A connection that breaks is dropped by the pool, and a statement on it is told so.
    this.#pool.on('error', () => {});
    this.#pool.on('connect', (client) => client.on('error', () => {}));
  }

  async rows(sql: string, values: readonly SqlValue[] = []): Promise<SqlRow[]> {
    return (await this.query(numbered(sql), values)).rows;
  }

  async run(sql: string, values: readonly SqlValue[] = []): Promise<number> {
    return (await this.query(numbered(sql), values)).rowCount ?? 0;
  }

  /** For a statement whose parameters are written $1, $2 and so on. One with a name is prepared, if it can be. */
  async query(sql: string, values: readonly SqlValue[] = [], name?: string): Promise<QueryResult<SqlRow>> {
    if (this.#closing)
      throw new DoggedError('queue_closed', `The connection to ${this.#subject} was closed.`);
    const deadline = performance.now() + ANSWER_WITHIN_MS;
    let client: PoolClient | undefined;
    let isSent = false;
    this.#calls++;
    try {
      client = await this.#pool.connect();
      if (name && !this.#keepsSession.has(client)) {
        this.#keepsSession.set(client, await before(deadline, keepsSession(client)));
      }
      const statement = {
        text: sql,
        values: values as SqlValue[],
        name: this.#keepsSession.get(client) ? name : undefined,
      };
      isSent = true;
      const result = await before(deadline, ask(client, statement, deadline));
      client.release();
      return result;
    } catch (error) {
      // After a failover the address may lead to another server, so the connection goes whatever the error.
      client?.release(true);
      throw isSent ? statementFailure(this.#subject, error) : unreachable(this.#subject, error);
    } finally {
      if (--this.#calls === 0) this.#onIdle?.();
    }
  }

  literal(value: SqlValue): string {
    return typeof value === 'string' ? this.#pg.Client.prototype.escapeLiteral(value) : String(value);
  }

  /** A client outside the pool, not yet connected. */
  newClient(url = this.#settings.url): Client {
    return new this.#pg.Client(this.#config(url));
  }

  /** Lets the calls in flight end first. */
  close(): Promise<void> {
    this.#closing ??= new Promise<void>((resolve) => {
      this.#onIdle = resolve;
      if (this.#calls === 0) resolve();
    }).then(() => this.#pool.end());
    return this.#closing;
  }

  #config(connectionString: string): PoolConfig {
    // Given both, pg lets even the empty password of a URL beat an option. So it reads the URL alone first.
    const read = new this.#pg.Client({ connectionString }) as Client & { connectionParameters: ClientConfig };
    const given = this.#settings.connection as PoolConfig;
    return {
      ...read.connectionParameters,
      password: read.password,
      fallback_application_name: 'dogged',
      keepAlive: true,
      keepAliveInitialDelayMillis: ANSWER_WITHIN_MS,
      connectionTimeoutMillis: ANSWER_WITHIN_MS,
      ...given,
      // A copy, because pg hides the key in the object, and the settings are still to be sent to other threads.
      ...(typeof given.ssl === 'object' && { ssl: { ...given.ssl } }),
      // Every column comes as text, whatever parsers the application has set.
      types: { getTypeParser: () => String },
    };
  }
}

function ask(client: PoolClient, statement: QueryConfig, repeatUntil: number): Promise<QueryResult<SqlRow>> {
  return new Promise((resolve, reject) => {
    client.query<SqlRow>({ ...statement }, (error, result) => {
      if (!error) resolve(result);
      else if (isWorthRepeating(error) && performance.now() < repeatUntil)
        resolve(ask(client, statement, repeatUntil));
      else reject(error);
    });
  });
}

function before<T>(deadline: number, answer: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    // One more turn of the event loop, in which to read an answer that came while a job blocked it.
    const giveUp = (): unknown => setImmediate(() => reject(new Error('no answer within 10 s')));
    const timer = setTimeout(giveUp, Math.max(1, Math.ceil(deadline - performance.now())));
    answer.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}
