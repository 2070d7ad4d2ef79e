import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { DoggedError, StoreUnavailableError } from '../../../errors.js';
import { ServerClock } from '../../server-clock.js';
import { explain, refuseOldServer } from './failures.js';
import type { Link } from './link.js';
import { SERVER_NOW } from './literals.js';

const MOST_CONNECTIONS = 8;
const ANSWER_WITHIN_MS = 10_000;
const GREETING_LASTS_MS = 30_000;

const SESSION = `
  SET NAMES utf8mb4;
  SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',
    autocommit = 1, completion_type = 'NO_CHAIN', sql_safe_updates = 0, sql_select_limit = 18446744073709551615,
    innodb_lock_wait_timeout = 2, lock_wait_timeout = 2, net_read_timeout = 5`;

interface Greeting {
  now: number;
  version: string;
  packet: number;
}

/** One use of a connection. */
export interface Call {
  link: Link;
  startedAt: number;
  /** Set while the server may be committing. */
  writeWasSent: boolean;
}

/** Opens connections as they are needed, lends each to one call at a time, and gives every call a deadline. */
export class Pool {
  /** For messages. */
  readonly server: string;
  readonly clock = new ServerClock();
  /** max_allowed_packet. The server hangs up on a longer request. */
  packetBytes = 0;
  readonly #connect: () => Link;
  readonly #idle: Link[] = [];
  readonly #greetedAt = new WeakMap<Link, number>();
  readonly #waiting = new Set<() => void>();
  #calls = 0;
  #isClosed = false;

  constructor(server: string, connect: () => Link) {
    this.server = server;
    this.#connect = connect;
  }

  use<T>(work: (call: Call) => Promise<T>): Promise<T> {
    if (this.#isClosed) return Promise.reject(new DoggedError('queue_closed', `${this.server} was closed.`));
    return new Promise((resolve, reject) => {
      const startedAt = performance.now();
      let call: Call | undefined;
      let isOver = false;
      const giveUp = (): void => {
        if (isOver) return;
        isOver = true;
        this.#waiting.delete(start);
        call?.link.destroy();
        const message = `${this.server} has not answered for ${ANSWER_WITHIN_MS / 1000} s. Check the network and the server, which waits when its disk is full.`;
        reject(new StoreUnavailableError(message, call?.writeWasSent ?? false));
      };
      // After a blocked event loop timers come first, so an answer that is already here gets its turn.
      const deadline = setTimeout(() => setImmediate(giveUp), ANSWER_WITHIN_MS);

      const serve = async (): Promise<void> => {
        this.#calls++;
        try {
          call = { link: this.#take(), startedAt, writeWasSent: false };
          if (!this.#isFresh(call.link)) await this.#greet(call, () => isOver);
          resolve(await work(call));
        } catch (error) {
          reject(explain(this.server, error, call?.writeWasSent ?? false));
        }
        isOver = true;
        clearTimeout(deadline);
        this.#release(call?.link);
      };
      const start = (): void => void serve();
      if (this.#calls < MOST_CONNECTIONS) start();
      else this.#waiting.add(start);
    });
  }

  /** Calls in flight go on to their end. */
  close(): void {
    this.#isClosed = true;
    for (const link of this.#idle.splice(0)) link.end();
  }

  #take(): Link {
    for (let link = this.#idle.pop(); link; link = this.#idle.pop()) {
      if (!link.isBroken) return link;
    }
    return this.#connect();
  }

  #release(link: Link | undefined): void {
    this.#calls--;
    if (link && !link.isBroken) this.#idle.push(link);
    const [next] = this.#waiting;
    if (next && this.#waiting.delete(next)) next();
    if (this.#isClosed) this.close();
  }

  #isFresh(link: Link): boolean {
    return performance.now() - (this.#greetedAt.get(link) ?? -Infinity) < GREETING_LASTS_MS;
  }

  /** Repeated now and then, to keep the clock right and to find a dead connection before a write is risked on it. */
  async #greet(call: Call, isOver: () => boolean): Promise<void> {
    const { link } = call;
    const isNew = !this.#greetedAt.has(link);
    try {
      if (isNew) await link.query(SESSION);
      const sentAt = Date.now();
      const [{ now, version, packet }] = await link.query<[Greeting]>(
        `SELECT ${SERVER_NOW} AS now, VERSION() AS version, @@max_allowed_packet AS packet`,
      );
      refuseOldServer(this.server, version);
      this.clock.observe(Number(now), sentAt);
      this.packetBytes = Number(packet);
      this.#greetedAt.set(link, performance.now());
    } catch (error) {
      link.destroy();
      if (isNew || isOver()) throw error;
      call.link = this.#take();
      await this.#greet(call, isOver);
    }
  }
}
