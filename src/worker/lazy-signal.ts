import type { AsyncResource } from 'node:async_hooks';
import { newScope } from '../async-context.js';

/** An AbortSignal that is made only if it is asked for: most handlers never ask, and making one is slow. */
export class LazySignal {
  reason: Error | undefined;
  #controller: AbortController | undefined;
  /** Its listeners run in the async context of its first reader, and not of whoever aborts it. */
  #readerScope: AsyncResource | undefined;

  get wasRead(): boolean {
    return this.#controller !== undefined;
  }

  read(): AbortSignal {
    this.#controller ??= new AbortController();
    this.#readerScope ??= newScope();
    if (this.reason) this.#controller.abort(this.reason);
    return this.#controller.signal;
  }

  abort(reason: Error): void {
    this.reason ??= reason;
    this.#readerScope?.runInAsyncScope(() => this.#controller?.abort(this.reason));
  }

  /** Whether this is what a call throws when the signal aborts it. */
  caused(thrown: unknown): boolean {
    return (
      this.reason !== undefined &&
      (thrown === this.reason || (thrown instanceof Error && thrown.cause === this.reason))
    );
  }
}
