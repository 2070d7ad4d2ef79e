import { once } from 'node:events';
import { createRequire } from 'node:module';
import { setTimeout as pause } from 'node:timers/promises';
import { Worker as Thread } from 'node:worker_threads';
import { DoggedError, StoreUnavailableError } from '../../errors.js';
import type { StoreSettings } from '../../store/store.js';
import type { FromWatchdog, KillPolicy, KillReason, LeaseRequest, ToWatchdog } from './protocol.js';

const STOP_WAIT_MS = 1000;

export interface LeaseListener {
  /** No heartbeat has been acknowledged for two thirds of the lease, or one has been again. */
  onLeaseInDoubt(isInDoubt: boolean): void;
  onRetired(): void;
}

/** A thread with a connection of its own, which keeps the lease whatever the event loop is doing. */
export class Watchdog {
  readonly #thread: Thread;
  readonly #exited: Promise<unknown>;
  #isStopping = false;

  /** A supervised process's watchdog reports to the supervisor, and kills the process if that is gone. */
  constructor(isSupervised = false) {
    // Without the application's flags, which may preload its code.
    const options = { workerData: { isSupervised }, execArgv: [], env: { ...process.env, NODE_OPTIONS: '' } };
    this.#thread = new Thread(createRequire(import.meta.url).resolve('#watchdog'), options);
    this.#exited = once(this.#thread, 'exit').catch((error: unknown) => error);
  }

  /** Has the thread load the store's client and connect now, beside the main thread, and not in `guard`. */
  connect(settings: StoreSettings, env: NodeJS.ProcessEnv): void {
    this.#send({ type: 'connect', settings, env });
  }

  /** Registers the worker, and renews its lease from then on. After a rejection it may be called again. */
  guard(request: LeaseRequest, listener: LeaseListener, policy?: KillPolicy): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#thread.removeAllListeners('message').on('message', (message: FromWatchdog) => {
        if (message.type === 'refused') reject(errorOf(message));
        else if (message.type === 'lease_in_doubt') listener.onLeaseInDoubt(message.isInDoubt);
        else if (message.type === 'retired') listener.onRetired();
        else {
          void this.#exited.then(() => this.#isStopping || listener.onRetired());
          resolve();
        }
      });
      void this.#exited.then((cause) =>
        reject(new Error('The thread that renews the lease has ended.', { cause })),
      );
      this.#send({ type: 'guard', request, policy });
    });
  }

  /** Has the watchdog report what was running, and kill the process with its children. */
  kill(reason: KillReason): void {
    this.#send({ type: 'kill', reason });
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    this.#send({ type: 'stop' });
    await Promise.race([this.#exited, pause(STOP_WAIT_MS, undefined, { ref: false })]);
    await this.#thread.terminate();
  }

  #send(message: ToWatchdog): void {
    this.#thread.postMessage(message);
  }
}

function errorOf({ code, message }: Extract<FromWatchdog, { type: 'refused' }>): Error {
  if (code === 'store_unavailable') return new StoreUnavailableError(message, false);
  return code ? new DoggedError(code, message) : new Error(message);
}
