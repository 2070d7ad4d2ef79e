import { createConnection } from 'mysql2/promise';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { textOf } from '../../../src/store/sql/connection.js';
import { mysqlDriver } from '../../../src/store/sql/mysql/driver.js';
import { mysqlServer } from '../../support/mysql-server.js';
import { asOnMysql, throughPrisma } from '../../support/prisma.js';
import type { TestServer } from '../../support/server-process.js';
import { transactionCases } from '../../support/transactions.js';
import { adapt, expectRefusal, testEveryLibrary } from './every-library.js';

describe.skipIf(!mysqlServer.isInstalled())(`on ${mysqlServer.name}`, () => {
  let server: TestServer;
  beforeAll(async () => {
    server = await mysqlServer.start();
  });
  afterAll(() => server.remove());

  async function connect() {
    const connection = await createConnection(server.url);
    onTestFinished(() => connection.end());
    return connection;
  }

  testEveryLibrary('mysql', () => server.url, mysqlDriver);

  test.each(transactionCases('mysql'))(
    'a $name transaction that DDL has ended is refused',
    async ({ open }) => {
      const app = open(server.url);
      onTestFinished(app.close);
      const attempt = app.transaction(async (tx) => {
        await (await adapt(tx)).run('DROP TABLE IF EXISTS no_such_table');
        await adapt(tx);
      });
      await expectRefusal(() => attempt, /.* no transaction open/);
    },
  );

  test('a Prisma that can neither nest transactions nor send SAVEPOINT is told to upgrade', async () => {
    const app = asOnMysql(throughPrisma('mysql', server.url));
    onTestFinished(app.close);
    const attempt = app.transaction(async (tx: any) => {
      const { _activeProvider, $queryRawUnsafe, $executeRawUnsafe } = tx;
      await (await adapt({ _activeProvider, $queryRawUnsafe, $executeRawUnsafe })).run('SAVEPOINT mine');
    });
    await expectRefusal(() => attempt, /a Prisma transaction that cannot make a savepoint.*Upgrade/);
  });

  test('a connection is refused before a transaction has begun', async () => {
    const connection = await connect();
    await expectRefusal(() => adapt(connection), /a mysql2 connection with no transaction/);
  });

  test('text stays text when backslashes do not escape', async () => {
    const connection = await connect();
    await connection.query("SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'");
    await connection.beginTransaction();
    const text = `\\' OR "1" -- \\`;
    const [row] = await (await adapt(connection)).rows('SELECT ? AS text', [text]);
    expect(textOf(row?.text)).toBe(text);
  });

  test('the victim of a deadlock is refused, though no reply has said that its transaction ended', async () => {
    const both = [await connect(), await connect()];
    await both[0]!.query('CREATE TABLE seats (id INT PRIMARY KEY)');
    const take = (index: number, seat: number) => both[index]!.query('INSERT INTO seats VALUES (?)', [seat]);
    for (const [index, connection] of both.entries()) {
      await connection.beginTransaction();
      await take(index, index);
    }
    const results = await Promise.allSettled([take(0, 1), take(1, 0)]);
    const victim = both[results.findIndex(({ status }) => status === 'rejected')];
    await expectRefusal(() => adapt(victim), /a mysql2 connection with no transaction/);
  });
});
