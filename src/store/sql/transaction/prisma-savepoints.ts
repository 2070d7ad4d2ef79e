import type { EndSavepoint } from '../connection.js';
import { inTurn } from './in-turn.js';
import { hasMethods } from './shape.js';

interface Nestable {
  $transaction(work: (inner: Nestable) => Promise<void>): Promise<void>;
}

const UNDONE = new Error('The savepoint was rolled back.');
const byTransaction = new WeakMap<Nestable, PrismaSavepoints>();

export function isNestable<T>(tx: T): tx is T & Nestable {
  return hasMethods(tx, '$transaction');
}

/** Savepoints as Prisma's nested transactions, of which only the innermost may begin another, or end. */
export class PrismaSavepoints {
  readonly #open: Nestable[];

  private constructor(tx: Nestable) {
    this.#open = [tx];
  }

  static of(tx: Nestable): PrismaSavepoints {
    const savepoints = byTransaction.get(tx) ?? new PrismaSavepoints(tx);
    byTransaction.set(tx, savepoints);
    return savepoints;
  }

  async begin(): Promise<EndSavepoint> {
    const end = await inTurn(this, () => this.#nest());
    return (isKept) => inTurn(this, () => end(isKept));
  }

  /** Rejects if the server has ended the transaction, because a savepoint then does not last. */
  probe(): Promise<void> {
    return inTurn(this, async () => (await this.#nest())(true));
  }

  #nest(): Promise<EndSavepoint> {
    return new Promise((begun, failed) => {
      const untilEnded = (inner: Nestable): Promise<void> =>
        new Promise((keep, undo) => {
          this.#open.push(inner);
          begun((isKept) => {
            this.#open.splice(this.#open.indexOf(inner), 1);
            if (isKept) keep();
            else undo(UNDONE);
            return nested;
          });
        });
      const nested = (this.#open.at(-1) as Nestable).$transaction(untilEnded).catch((error: unknown) => {
        if (error !== UNDONE) throw error;
      });
      nested.catch(failed);
    });
  }
}
