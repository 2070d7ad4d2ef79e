import { setImmediate as nextTurn } from 'node:timers/promises';

/** A slower answer is mostly a wait for the network or the disk, which two calls may as well share. */
const QUICK_MS = 3;

/**
 * Lets a call wait for the one before it, while calls are quick. Two exchanges at once step over each other's
 * locks and cost the server a third more. One after the other, it still works while the worker does.
 */
export class Alternation {
  #last: Promise<unknown> | undefined;
  #isQuick = true;

  async run<T>(call: () => Promise<T>): Promise<T> {
    const timed = async (): Promise<T> => {
      const startedAt = performance.now();
      try {
        return await call();
      } finally {
        this.#isQuick = performance.now() - startedAt < QUICK_MS;
      }
    };
    const own = this.#last && this.#isQuick ? this.#last.then(timed, timed) : timed();
    this.#last = own;
    try {
      return await own;
    } finally {
      // The next call leaves before the caller gets to work on this answer.
      if (this.#last === own) this.#last = undefined;
      else await nextTurn();
    }
  }
}
