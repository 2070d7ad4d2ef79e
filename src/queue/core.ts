import { inCleanContext } from '../async-context.js';
import { DoggedError } from '../errors.js';
import { invalid } from '../job/checks.js';
import type { Outgoing } from '../job/outgoing.js';
import { noStoreRefusal, refuseUnfit } from '../sqs/settings.js';
import type { Transport } from '../sqs/transport.js';
import { openStore } from '../store/open.js';
import type { Store, StoreSettings } from '../store/store.js';
import { commitAll, commitOne, PATIENCE_MS } from './commit.js';
import type { CommitOptions } from './commit-steps.js';
import type { Config } from './config.js';
import { Dispatcher } from './dispatcher.js';
import type { Step } from './draft.js';
import { logEvents } from './event-log.js';
import { Events } from './events.js';
import { jsonLogger, type Logger, neverThrowing } from './logger.js';
import { DEFAULT_QUEUE } from './outgoing.js';
import { throughOutage } from './patience.js';
import { checkJobs, Registry } from './registry.js';
import type { Dispatched } from './steps.js';

/** What a test puts in place of the config's own. */
export interface StandIn {
  settings: StoreSettings;
  context?: { value: unknown } | undefined;
  onStored(jobs: readonly Outgoing[], results: readonly Dispatched[]): void;
}

/** What is opened on first use, and closed together. */
interface Opened {
  store?: Promise<Store> | undefined;
  connected?: Store;
  context?: Promise<unknown> | undefined;
}

/** The state behind one queue: its connection, its jobs, its context and its listeners. */
export class QueueCore {
  readonly config: Config;
  readonly log: Logger = neverThrowing(() => (this.#logger ??= jsonLogger('stderr')));
  readonly events: Events = new Events(this.log, this);
  /** Run, and awaited, before the connection closes: workers and waiters. */
  readonly onClose = new Set<() => unknown>();
  readonly commitOptions: CommitOptions = {
    onQueued: (jobs) =>
      this.announce(
        jobs,
        jobs.map(({ id }) => ({ id, duplicate: false })),
      ),
  };
  readonly #dispatcher = new Dispatcher({
    write: (steps, behind) => {
      const write = (store: Store): Promise<Dispatched[]> =>
        commitAll(store, steps, this.commitOptions, behind);
      return this.#opened.connected ? write(this.#opened.connected) : this.#storeSoon().then(write);
    },
    canOverlap: () => this.#opened.connected?.commitBehind !== undefined,
  });
  #logger: Logger | undefined;
  #stopLogging: (() => void) | undefined;
  #registry: Promise<Registry> | undefined;
  #sqs: Promise<Transport> | undefined;
  #opened: Opened = {};
  #standIn: StandIn | undefined;
  #closing: Promise<void> | undefined;
  #isClosed = false;

  constructor(config: Config) {
    this.config = config;
    if (config.logger) this.logTo(config.logger, true);
  }

  get defaultQueue(): string {
    return this.config.defaults.queue ?? DEFAULT_QUEUE;
  }

  get isUnderTest(): boolean {
    return this.#standIn !== undefined;
  }

  get #onlySends(): boolean {
    return this.config.sqs !== undefined && !this.config.hasUrl && !this.#standIn;
  }

  /** Undefined without `sqs`, and under test. */
  sqs(): Promise<Transport> | undefined {
    const { sqs } = this.config;
    if (!sqs || this.#standIn) return undefined;
    return (this.#sqs ??= import('../sqs/transport.js').then(({ Transport }) => new Transport(this, sqs)));
  }

  logTo(logger: Logger, withEvents: boolean): void {
    this.#logger = logger;
    this.#stopLogging?.();
    this.#stopLogging = withEvents
      ? logEvents(this.events, this.log, () =>
          this.#onlySends ? 'sqs' : (this.#standIn?.settings ?? this.config.store).kind,
        )
      : undefined;
  }

  /** The store's clock, or this machine's until there is a connection. */
  now(): number {
    return (this.#opened.connected ?? this.#standIn?.settings.clock ?? Date).now();
  }

  storeSettings(): StoreSettings {
    if (this.#standIn) return this.#standIn.settings;
    if (this.#onlySends) throw noStoreRefusal();
    if (this.config.hasUrl || process.env.NODE_ENV !== 'production') return this.config.store;
    throw new DoggedError(
      'invalid_config',
      'createQueue: url is not set and NODE_ENV is "production", where each container would keep jobs of its own. ' +
        "Set url to a server's, or to sqlite: and a file on a lasting disk.",
    );
  }

  /** Connects on first use. After a failure the next call tries again. */
  async store(): Promise<Store> {
    this.#refuseIfClosed();
    const opened = this.#opened;
    opened.store ??= inCleanContext(() => openStore(this.storeSettings())).then(
      (store) => (opened.connected = store),
      (error: unknown) => {
        opened.store = undefined;
        throw error;
      },
    );
    return opened.store;
  }

  async commit<T>(step: Step<T>): Promise<T> {
    return commitOne(await this.#storeSoon(), step, this.commitOptions);
  }

  async send(jobs: readonly Outgoing[]): Promise<Dispatched[]> {
    this.#refuseIfClosed();
    if (this.config.sqs) refuseUnfit(this.config.sqs, jobs);
    const viaSqs = this.sqs()?.then((sqs) => inCleanContext(() => sqs.send(jobs)));
    const results = await (viaSqs ?? this.#dispatcher.send(jobs));
    this.announce(jobs, results);
    return results;
  }

  dispatchesAnswered(): Promise<void> {
    return this.#dispatcher.idle();
  }

  /** Tells listeners of jobs that have been stored. */
  announce(jobs: readonly Outgoing[], results: readonly Dispatched[]): void {
    this.#standIn?.onStored(jobs, results);
    this.events.dispatched(jobs, results);
  }

  registry(): Promise<Registry> {
    this.#registry ??= inCleanContext(async () => {
      const { jobs, defaults, middleware } = this.config;
      const blueprints = typeof jobs === 'function' ? checkJobs(await jobs(), 'createQueue: jobs()') : jobs;
      return new Registry(blueprints, defaults, middleware);
    });
    return this.#registry;
  }

  /** Runs `setup` on first use. */
  async context(): Promise<unknown> {
    if (this.#standIn?.context) return this.#standIn.context.value;
    const opened = this.#opened;
    opened.context ??= inCleanContext(async () => this.config.setup?.());
    try {
      return await opened.context;
    } catch (error) {
      opened.context = undefined;
      throw error;
    }
  }

  /** Leaves the real store aside until the function that it gives is called. */
  useStandIn(standIn: StandIn): () => Promise<void> {
    const before = {
      opened: this.#opened,
      standIn: this.#standIn,
      closing: this.#closing,
      isClosed: this.#isClosed,
    };
    const own: Opened = {};
    [this.#opened, this.#standIn, this.#closing, this.#isClosed] = [own, standIn, undefined, false];
    return async () => {
      // A dispatch that nobody awaited must not reach the real store.
      await this.#dispatcher.idle();
      if (this.#opened === own) {
        [this.#opened, this.#standIn] = [before.opened, before.standIn];
        [this.#closing, this.#isClosed] = [before.closing, before.isClosed];
      }
      await this.#release(own);
    };
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      await Promise.all(Array.from(this.onClose, async (stop) => stop()));
      await this.#tearDown(this.#opened).finally(async () => {
        await this.#dispatcher.idle();
        this.#isClosed = true;
        await (await this.#sqs)?.close();
        await this.#release(this.#opened);
      });
    })();
    return this.#closing;
  }

  async #tearDown(opened: Opened): Promise<void> {
    const { context } = opened;
    opened.context = undefined;
    await inCleanContext(() => context?.then(this.config.teardown, () => {}));
  }

  async #release(opened: Opened): Promise<void> {
    const { store } = opened;
    opened.store = undefined;
    await this.#tearDown(opened);
    await store?.then(
      (open) => open.close(),
      () => {},
    );
  }

  #storeSoon(): Promise<Store> {
    const giveUpAt = performance.now() + PATIENCE_MS;
    return throughOutage(
      () => this.store(),
      () => performance.now() < giveUpAt,
    );
  }

  #refuseIfClosed(): void {
    if (this.#isClosed)
      throw new DoggedError('queue_closed', 'The queue has been closed. Call close() last.');
  }
}

// Symbol.for, because the command and the application may each load a copy of this file.
export const CORE = Symbol.for('dogged.core');

export function coreOf(queue: unknown): QueueCore | undefined {
  return (queue as { [CORE]?: QueueCore } | null | undefined)?.[CORE];
}

export function coreOrRefusal(queue: unknown, caller: string): QueueCore {
  const core = coreOf(queue);
  if (!core)
    throw invalid(`${caller}: the queue`, queue, 'which is not a queue. Pass what createQueue gave.');
  return core;
}
