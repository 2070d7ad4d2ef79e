import { DoggedError } from '../../../errors.js';
import { hasMethods } from './shape.js';

/** Every way of saying that `tx` is not an open transaction. */
export class Refusals {
  readonly #subject: string;

  constructor(subject: string) {
    this.#subject = subject;
  }

  pool(library: string): DoggedError {
    return this.#refuse(
      `a ${library} pool, not a transaction`,
      'Take a connection from the pool, begin a transaction on it, and pass that connection.',
    );
  }

  instance(library: string, begin: string): DoggedError {
    return this.#refuse(
      `a ${library} instance, not a transaction`,
      `Pass the transaction that ${begin} gives to its callback.`,
    );
  }

  /** `what` is such as "pg client" or "Knex transaction". */
  notOpen(what: string, cause?: unknown): DoggedError {
    return this.#refuse(
      `a ${what} with no transaction open: it has ended, or was never begun`,
      'Begin one first, and await this call before the commit or the rollback.',
      cause,
    );
  }

  failed(what: string): DoggedError {
    return this.#refuse(
      `a ${what} in which an earlier statement has failed`,
      'PostgreSQL cannot commit that transaction: roll it back and begin another.',
    );
  }

  withoutSavepoints(what: string, needed: string): DoggedError {
    return this.#refuse(`a ${what} that cannot make a savepoint on this server`, `Upgrade to ${needed}.`);
  }

  otherDriver(library: string): DoggedError {
    return this.#refuse(
      `a ${library} transaction on a driver that Dogged does not know`,
      `Use ${library} with pg, mysql2 or better-sqlite3.`,
    );
  }

  unknown(value: unknown): DoggedError {
    if (hasMethods(value, 'then')) return this.#refuse('a promise, not a transaction', 'Await it first.');
    return this.#refuse(
      `${kindOf(value)}, not a transaction`,
      'Pass a pg client, a mysql2 connection or a better-sqlite3 database on which one has begun, ' +
        'or a Kysely, Drizzle, Knex or Prisma transaction.',
    );
  }

  #refuse(given: string, remedy: string, cause?: unknown): DoggedError {
    const options = cause === undefined ? undefined : { cause };
    return new DoggedError('invalid_option', `${this.#subject} is ${given}. ${remedy}`, options);
  }
}

// Never the contents: a connection string or a client's options hold a password.
function kindOf(value: unknown): string {
  if (value === null || value === undefined || typeof value === 'boolean') return String(value);
  if (typeof value !== 'object') return `a ${typeof value}`;
  const name = (value as { constructor?: { name?: string } }).constructor?.name;
  return name && name !== 'Object' ? `an instance of ${name}` : 'a plain object';
}
