import { randomUUID } from 'node:crypto';
import { createConnection } from 'mysql2/promise';
import { afterAll, beforeAll, describe, onTestFinished } from 'vitest';
import { mysqlDriver } from '../../../src/store/sql/mysql/driver.js';
import { mysqlServer } from '../../support/mysql-server.js';
import type { TestServer } from '../../support/server-process.js';

/** Runs the tests against a server of their own, or says that they are skipped. */
export function withMysql(tests: (mysql: ReturnType<typeof handleOn>) => void) {
  const isInstalled = mysqlServer.isInstalled();
  if (!isInstalled) console.warn(`Skipped the MySQL store: ${mysqlServer.name} is not installed.`);
  describe.runIf(isInstalled)(`on ${mysqlServer.name}`, () => {
    let server: TestServer;
    beforeAll(async () => {
      server = await mysqlServer.start();
    });
    afterAll(() => server?.remove());
    tests(handleOn(() => server));
  });
}

function handleOn(server: () => TestServer) {
  const settings = (changes = {}) => ({
    kind: 'mysql' as const,
    url: server().url,
    namespace: `t${randomUUID().slice(0, 8)}`,
    migrate: true,
    connection: {},
    ...changes,
  });

  /** A connection such as an application has. */
  async function client(options = {}) {
    const connection = await createConnection({ uri: server().url, ...options });
    connection.on('error', () => {});
    onTestFinished(() => connection.destroy());
    const query = async (sql: string, values?): Promise<any> => (await connection.query(sql, values))[0];
    const run = async (sql: string, values?) => (await query(sql, values)).affectedRows;
    return { connection, rows: query, run };
  }

  return { server, settings, client, subject: { driver: mysqlDriver, settings } };
}
