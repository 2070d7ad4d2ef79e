import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import type { Redis } from 'ioredis';
import type { LuaScript } from './lua/script.js';
import { parseInfo, type ServerInfo } from './server-info.js';
import type { Address, Target } from './target.js';

const CONNECT_WITHIN_MS = 5000;
const ANSWER_WITHIN_MS = 10_000;

export type ScriptReply<Result> = [now: number, result: Result];

/** The client's own connections to the Sentinels, which it gives no way to reach. */
interface SentinelInternals {
  connector: { failoverDetector?: { sentinels: { client: Partial<Redis> }[] } };
}

/** One socket to one server. It is never mended: once it has ended, the store makes another. */
export class Link {
  readonly #target: Target;
  readonly #client: Redis;
  /** Runs while a request waits, and is the only thing here that keeps the process alive. */
  #deadline: NodeJS.Timeout | undefined;
  #waiting = 0;
  #answers = 0;
  #isRetired = false;
  #failure: Error | undefined;
  readonly ended: Promise<void>;

  private constructor(target: Target, address: Address) {
    this.#target = target;
    const client = (this.#client = target.newClient(address));
    // The client tells here why a connection failed, and rejects its requests with "Connection is closed".
    client.on('error', (error) => (this.#failure ??= error));
    client.on('failoverSubscribed', () => {
      const sentinels = (client as unknown as SentinelInternals).connector.failoverDetector?.sentinels ?? [];
      for (const sentinel of sentinels) sentinel.client.stream?.unref();
    });
    this.ended = new Promise((resolve) => client.once('end', resolve));
  }

  static async open(target: Target, address: Address): Promise<Link> {
    const link = new Link(target, address);
    try {
      await link.#connect();
      return link;
    } catch (error) {
      link.close();
      throw link.#failure ?? error;
    }
  }

  get isUsable(): boolean {
    return !this.#isRetired && this.#client.status === 'ready' && this.#client.stream.writable;
  }

  async request<T>(send: (client: Redis) => Promise<T>): Promise<T> {
    if (this.#waiting++ === 0) this.#deadline?.refresh().ref();
    try {
      return await send(this.#client);
    } catch (error) {
      throw (error as Error).name === 'ReplyError' ? error : (this.#failure ?? error);
    } finally {
      this.#answers++;
      if (--this.#waiting > 0) this.#deadline?.refresh();
      else if (this.#isRetired) this.close();
      else this.#deadline?.unref();
    }
  }

  run<Input, Result>(
    script: LuaScript<Input, Result>,
    input: Input,
    texts: string[] = [],
  ): Promise<ScriptReply<Result>> {
    const { prefix, clock, newCommand } = this.#target;
    const inputText = typeof input === 'string' ? input : JSON.stringify(input);
    const args = [script.sha, '1', prefix, inputText, clock ? String(clock.now()) : ''];
    for (const text of texts) args.push(text);
    return this.request((client) =>
      (client.sendCommand(newCommand('evalsha', args)) as Promise<unknown>).catch((error: Error) => {
        // A restart, a failover or a flush empties the server's cache of scripts.
        if (!error.message.startsWith('NOSCRIPT')) throw error;
        return client.sendCommand(newCommand('eval', args.with(0, script.text)));
      }),
    ) as Promise<ScriptReply<Result>>;
  }

  async info(): Promise<ServerInfo> {
    return parseInfo(await this.request((client) => client.info()));
  }

  /** From here on the link takes no other request, and keeps the process alive. */
  async subscribe(channel: string, onMessage: (message: string) => void): Promise<void> {
    this.#client.on('message', (_, message: string) => onMessage(message));
    await this.request((client) => client.subscribe(channel));
    this.#client.stream.ref();
  }

  /** Ends it once the requests that were sent have their answers. */
  retire(): void {
    this.#isRetired = true;
    if (this.#waiting === 0) this.close();
  }

  close(): void {
    this.#isRetired = true;
    clearTimeout(this.#deadline);
    this.#deadline = undefined;
    if (this.#client.status !== 'end') this.#client.disconnect();
  }

  async #connect(): Promise<void> {
    await new Promise((resolve, reject) => {
      this.#deadline = this.#unlessAnswered(CONNECT_WITHIN_MS, reject);
      this.#client.connect().then(resolve, reject);
    });
    // The client carries on in database 0 when it cannot select the one that was asked for.
    if (this.#failure) throw this.#failure;
    this.#answers++;
    clearTimeout(this.#deadline);
    // Node hands data on at once only to a stream that `on` was called for, and the client prepends its listener.
    this.#client.stream.on('data', () => {}).unref();
    this.#deadline = this.#unlessAnswered(ANSWER_WITHIN_MS, (error) => {
      if (this.#waiting > 0) this.#client.stream.destroy(error);
    }).unref();
  }

  // After a job has blocked the event loop, timers fire before sockets are read. So it looks once more.
  #unlessAnswered(withinMs: number, giveUp: (error: Error) => void): NodeJS.Timeout {
    return setTimeout(() => {
      const answers = this.#answers;
      setImmediate(() => {
        if (this.#answers === answers) giveUp(new Error(`no answer for ${withinMs / 1000} s`));
      });
    }, withinMs);
  }
}
