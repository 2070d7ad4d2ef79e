import { messageOf } from '../../../errors.js';
import type { SqlConnection, SqlDialect, SqlRow, SqlValue } from '../connection.js';
import { isNestable, PrismaSavepoints } from './prisma-savepoints.js';
import type { Refusals } from './refusals.js';
import { hasMethods } from './shape.js';
import { statementFor } from './statements.js';

export interface PrismaShape {
  $queryRawUnsafe(sql: string, ...values: unknown[]): PromiseLike<unknown>;
  $executeRawUnsafe(sql: string, ...values: unknown[]): PromiseLike<number>;
}

interface Prisma extends PrismaShape {
  _activeProvider?: string;
}

const WHAT = 'Prisma transaction';
const DIALECTS: Record<string, SqlDialect> = { postgresql: 'postgres', mysql: 'mysql', sqlite: 'sqlite' };
const TRANSACTION_CLOSED = 'P2028';
const STATEMENT_FAILED_EARLIER = 'Code: `25P02`';
const CANNOT_BE_PREPARED = 'Code: `1295`';
const NO_SUCH_SAVEPOINT = /SAVEPOINT \S+ does not exist/;

// Prisma refuses any statement once it has ended the transaction, but DDL or a deadlock ends one behind its back.
// Only MariaDB reads these comments.
const IS_OPEN = 'SELECT /*M! @@in_transaction AND */ 1 AS is_open, /*M! 1 + */ 0 AS is_mariadb';

export function isPrisma(value: unknown): value is Prisma {
  return hasMethods(value, '$queryRawUnsafe', '$executeRawUnsafe');
}

export async function adaptPrisma(tx: Prisma, refusals: Refusals): Promise<SqlConnection> {
  if (hasMethods(tx, '$connect')) throw refusals.instance('Prisma', 'prisma.$transaction()');
  const dialect = DIALECTS[tx._activeProvider ?? ''];
  if (!dialect) throw refusals.otherDriver('Prisma');

  const refuse = (error: unknown): never => {
    const message = messageOf(error);
    if (message.includes(STATEMENT_FAILED_EARLIER)) throw refusals.failed(WHAT);
    if (message.includes(CANNOT_BE_PREPARED)) throw refusals.withoutSavepoints(WHAT, 'Prisma 7.5');
    const hasEnded =
      (error as { code?: string }).code === TRANSACTION_CLOSED || NO_SUCH_SAVEPOINT.test(message);
    throw hasEnded ? refusals.notOpen(WHAT, error) : error;
  };
  const send = async (
    method: keyof PrismaShape,
    text: string,
    given?: readonly SqlValue[],
  ): Promise<unknown> => {
    const { sql, values } = statementFor(dialect, text, given);
    return tx[method](sql, ...values).then(undefined, refuse);
  };
  const connection = {
    dialect,
    rows: (sql, values?) => send('$queryRawUnsafe', sql, values) as Promise<SqlRow[]>,
    run: (sql, values) => send('$executeRawUnsafe', sql, values) as Promise<number>,
  } satisfies SqlConnection;

  const [answer] = await connection.rows(IS_OPEN);
  if (!Number(answer?.is_open)) throw refusals.notOpen(WHAT);
  if (dialect !== 'mysql' || Number(answer?.is_mariadb) || !isNestable(tx)) return connection;

  // MySQL cannot prepare SAVEPOINT, and a Prisma that can nest transactions prepares every statement.
  const savepoints = PrismaSavepoints.of(tx);
  await savepoints.probe().catch(refuse);
  return { ...connection, savepoint: () => savepoints.begin().catch(refuse) };
}
