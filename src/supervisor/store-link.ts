import { messageOf } from '../errors.js';
import { commitAll } from '../queue/commit.js';
import type { Logger } from '../queue/logger.js';
import { pauseAfterFailure } from '../queue/patience.js';
import { type Settlement, settle } from '../queue/steps.js';
import { openStore } from '../store/open.js';
import type { Store } from '../store/store.js';
import { Reaper } from '../worker/reaper.js';
import { type LossOf, recoverJobs } from '../worker/recovery.js';
import { type LastMoments, noteIfReaped } from './last-moments.js';
import type { Loaded } from './messages.js';

interface Connection {
  store: Store;
  reaper: Reaper;
}

/** A supervisor's own connection: it recovers the jobs of its dead processes, and reaps dead machines. */
export class StoreLink {
  readonly #loaded: Loaded;
  readonly #isOwn: (worker: string) => boolean;
  readonly #log: Logger;
  #connecting: Promise<Connection> | undefined;
  #isLost = false;

  constructor(loaded: Loaded, isOwn: (worker: string) => boolean, log: Logger) {
    this.#loaded = loaded;
    this.#isOwn = isOwn;
    this.#log = log;
  }

  /** Resolves when the workers that were already dead have been reaped. */
  async catchUp(): Promise<void> {
    await (await this.#connect()).reaper.caughtUp;
  }

  /** Connects, however long that takes, for as long as `goOn` agrees. */
  async keepReaping(goOn: () => boolean): Promise<void> {
    await this.#persist(() => this.#connect(), goOn);
  }

  /** Delivers what the process could not, and takes back the rest. Gives the ids of the jobs taken back. */
  async recover(
    worker: string,
    undelivered: readonly Settlement[],
    lossOf: LossOf,
    lastMoments: LastMoments | undefined,
    goOn: () => boolean,
  ): Promise<string[]> {
    const ids = await this.#persist(async () => {
      const { store } = await this.#connect();
      if (lastMoments) await noteIfReaped(store, worker, undelivered, lastMoments);
      await store.retire(worker, 'now');
      await commitAll(
        store,
        undelivered.map((settlement) => (draft) => settle(draft, settlement)),
      );
      return recoverJobs(store, worker, lossOf);
    }, goOn);
    // A process with no last moments was never ready, and held no job.
    if (!ids && lastMoments && !this.#isLost)
      this.#log.error(
        { worker },
        "The store is out of reach. This worker's jobs are recovered when its lease ends.",
      );
    return ids ?? [];
  }

  async close(): Promise<void> {
    const connection = await this.#connecting?.catch(() => undefined);
    await connection?.reaper.stop();
    await connection?.store.close();
  }

  async #persist<T>(call: () => Promise<T>, goOn: () => boolean): Promise<T | undefined> {
    for (let failures = 1; ; failures++) {
      try {
        return await call();
      } catch (error) {
        if (this.#isLost || !goOn()) return undefined;
        if (failures === 1) this.#log.warn({}, `${messageOf(error)} The supervisor keeps trying.`);
      }
      await pauseAfterFailure(failures);
    }
  }

  #connect(): Promise<Connection> {
    const { settings, lease } = this.#loaded;
    this.#connecting ??= openStore(settings).then(
      (store) => {
        const reaping = { lease, mayFollowOutage: settings.kind !== 'sqlite', isOwn: this.#isOwn };
        void store.lost?.then(() => (this.#isLost = true));
        return { store, reaper: new Reaper(store, reaping, this.#log) };
      },
      (error: unknown) => {
        this.#connecting = undefined;
        throw error;
      },
    );
    return this.#connecting;
  }
}
