import type { SqlConnection, SqlDialect, SqlRow, SqlValue } from '../connection.js';
import { inTurn } from './in-turn.js';
import type { Refusals } from './refusals.js';
import type { TransactionState } from './state.js';
import { type Statement, statementFor } from './statements.js';

/** A server's client that the application goes on using, and that runs its statements in order. */
export interface SharedClient {
  dialect: SqlDialect;
  /** The same object for every adapter of one connection. They take turns, or they would keep it busy for ever. */
  identity: object;
  /** True while any statement is running or waiting. */
  isBusy(): boolean;
  /** What the server said last, if the client keeps that. */
  lastState(): TransactionState | undefined;
  askState(): Promise<TransactionState>;
  send(statement: Statement): Promise<{ rows: SqlRow[]; matched: number }>;
}

/**
 * Sends a statement only to a client that is idle inside the transaction. One that waited behind the
 * application's ROLLBACK, as after a rejected `Promise.all`, would be committed on its own.
 */
export async function adaptSharedClient(
  client: SharedClient,
  refusals: Refusals,
  what: string,
): Promise<SqlConnection> {
  // For good, because the next transaction on a pooled client is somebody else's.
  let hasEnded = false;

  async function whenOpen<T>(act: () => T, isRollback = false): Promise<T> {
    let state = client.isBusy() ? undefined : client.lastState();
    while (!hasEnded && (state === undefined || (state === 'open' && client.isBusy()))) {
      state = await client.askState();
    }
    hasEnded ||= state === 'none';
    if (hasEnded) throw refusals.notOpen(what);
    if (state === 'failed' && !isRollback) throw refusals.failed(what);
    return act();
  }

  function send(sql: string, values?: readonly SqlValue[]): ReturnType<SharedClient['send']> {
    const statement = statementFor(client.dialect, sql, values);
    return inTurn(client.identity, async () =>
      whenOpen(() => client.send(statement), sql.startsWith('ROLLBACK')),
    );
  }

  return inTurn(client.identity, () =>
    whenOpen<SqlConnection>(() => ({
      dialect: client.dialect,
      rows: async (sql, values) => (await send(sql, values)).rows,
      run: async (sql, values) => (await send(sql, values)).matched,
    })),
  );
}
