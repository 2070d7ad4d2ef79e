import { execFile } from 'node:child_process';
import { inspect, promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { mysqlDriver } from '../../../src/store/sql/mysql/driver.js';
import { explain, refuseOldServer } from '../../../src/store/sql/mysql/failures.js';
import { tablesOf } from '../../../src/store/sql/tables.js';
import { isMariadb } from '../../support/mysql-server.js';
import { freePort } from '../../support/server-process.js';
import { emptyStore, NOTHING, newJob } from '../conformance/harness.js';
import { withMysql } from './server.js';

test.each([
  [1021, 'Disk full (/tmp/#sql_1.MAI); waiting for someone to free some space', 'store_refused'],
  [1114, "The table 'dogged_jobs' is full", 'store_refused'],
  [1030, 'Got error 28 "No space left on device" from storage engine InnoDB', 'store_refused'],
  [1180, 'Got error 28 "No space left on device" during COMMIT', 'store_unavailable'],
])('error %i sends the reader to the disk', (errno, message, code) => {
  expect(explain('the server', Object.assign(new Error(message), { errno }), true)).toMatchObject({
    code,
    message: expect.stringContaining("Check that the server's disk has room."),
  });
});

test.each(['5.7.44-log', '10.5.27-MariaDB-deb11', '5.5.68-MariaDB'])(
  'version %s is refused as too old',
  (version) => {
    expect(() => refuseOldServer('mysql://db/app', version)).toThrow(`runs version ${version}`);
  },
);

test.each(['8.0.11', '9.1.0', '10.6.0-MariaDB', '11.4.2-MariaDB-log'])(
  'version %s is accepted',
  (version) => {
    expect(() => refuseOldServer('mysql://db/app', version)).not.toThrow();
  },
);

withMysql(({ subject, server, settings, client }) => {
  /** For the connections that are opened during this test. */
  async function setGlobally(name: string, value: string | number) {
    const db = await client();
    const [{ before }] = await db.rows(`SELECT @@GLOBAL.${name} AS \`before\``);
    await db.run(`SET GLOBAL ${name} = ?`, [value]);
    onTestFinished(() => db.run(`SET GLOBAL ${name} = ?`, [before]));
  }

  test.each([
    ['a wrong password', { password: 'throwaway2' }, 'store_refused', /Access denied.* Check the user/],
    [
      'a wrong password in the clear',
      { password: 'throwaway2', search: '' },
      'store_refused',
      isMariadb ? /Access denied.* Check the user/ : /this password.* Check the user.*ssl: \{ ca \}/,
    ],
    ['a missing database', { pathname: '/absent' }, 'store_refused', /'absent'. Create the database/],
    ['no database', { pathname: '' }, 'store_refused', /names no database/],
    ['TLS that the server lacks', { search: 'ssl={}' }, 'store_refused', /does not support secure/],
    ["another client's TLS option", { search: 'ssl-mode=REQUIRED' }, 'invalid_config', /"ssl-mode"/],
    ['a closed port', async () => ({ port: await freePort() }), 'store_unavailable', /ECONNREFUSED/],
  ])('%s gets one clear message without the password', async (_, parts, code, message) => {
    const url = Object.assign(
      new URL(server().url),
      typeof parts === 'function' ? await parts() : parts,
    ).href;
    const error = await mysqlDriver.open(settings({ url })).catch((thrown) => thrown);
    expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
    expect(inspect(error)).not.toContain('throwaway');
  });

  test('a mariadb: URL works, with the password among the connection options', async () => {
    const url = server().url.replace('mysql:', 'mariadb:').replace(':throwaway', '');
    const { store } = await emptyStore(subject, { url, connection: { password: 'throwaway' } });
    expect(await store.queues()).toEqual([]);
  });

  test("text stays text whatever the server's defaults and the client's options", async () => {
    await setGlobally(
      'sql_mode',
      `NO_BACKSLASH_ESCAPES,${isMariadb ? 'ORACLE,EMPTY_STRING_IS_NULL' : 'ANSI'}`,
    );
    await setGlobally('autocommit', 0);
    const url = `${server().url.split('?')[0]}?charset=latin1&namedPlaceholders=true&nestTables=true`;
    const { insert, worker, connect } = await emptyStore(subject, { url, connection: { rowsAsArray: true } });
    const jobs = [`\\'); DROP TABLE x; -- `, '😀 ? :name "" ; SET NAMES gbk'].map((id) => ({
      id,
      body: id,
      ledger: '',
    }));
    await insert(...jobs.map((job) => newJob(job.id, job)));
    expect(await (await worker('w', await connect())).claim(2)).toMatchObject(jobs);
  });

  test('a job larger than a packet is refused by name, and the store goes on', async () => {
    await setGlobally('max_allowed_packet', 2 ** 20);
    const { commit, insert } = await emptyStore(subject);
    await expect(commit({ inserts: [newJob('a', { body: 'x'.repeat(2 ** 20) })] })).rejects.toMatchObject({
      code: 'store_refused',
      message: expect.stringContaining('max_allowed_packet is 1048576'),
    });
    await insert(
      ...Array.from({ length: 40 }, (_, n) => newJob(`job${n}`, { body: `'${'€'.repeat(30_000)}` })),
    );
  });

  test("a server's error shows no payload", async () => {
    const queue = settings();
    const { commit } = await emptyStore(subject, queue);
    await (await client()).run(`DROP TABLE ${tablesOf('mysql', queue.namespace).jobs}`);
    const error = await commit({ inserts: [newJob('a', { body: 'confidential' })] }).catch(
      (thrown) => thrown,
    );
    expect(error.message).toContain('Run "dogged migrate"');
    expect(inspect(error)).not.toContain('confidential');
  });

  test('without migration the schema must be there, and its statements can be run twice', async () => {
    const queue = settings({ migrate: false });
    await expect(mysqlDriver.open(queue)).rejects.toThrow('Run "dogged migrate"');
    const db = await client();
    for (const statement of [...mysqlDriver.schema(queue), ...mysqlDriver.schema(queue)])
      await db.run(statement);
    await (await emptyStore(subject, queue)).insert(newJob('a'));
  });

  test('a schema that was left half made is finished', async () => {
    const [queue, db] = [settings(), await client()];
    for (const statement of mysqlDriver.schema(queue).slice(0, -1)) await db.run(statement);
    await emptyStore(subject, queue);
    expect(await db.rows(`SELECT format FROM ${tablesOf('mysql', queue.namespace).meta}`)).toHaveLength(1);
  });

  test('a newer format is refused', async () => {
    const queue = settings();
    await emptyStore(subject, queue);
    await (await client()).run(`UPDATE ${tablesOf('mysql', queue.namespace).meta} SET format = 99`);
    await expect(mysqlDriver.open(queue)).rejects.toThrow('format 99');
  });

  test('a server that does not flush each commit is named', async () => {
    const { store } = await emptyStore(subject);
    expect(await store.findings()).toMatchObject([{ code: 'no_persistence' }]);
    await setGlobally('innodb_flush_log_at_trx_commit', 1);
    expect(await store.findings()).toEqual([]);
  });

  test('a script that only dispatches exits by itself', async () => {
    const queue = settings();
    const script = `
      const { createJiti } = await import('jiti');
      const { mysqlDriver } = await createJiti(import.meta.url).import('./src/store/sql/mysql/driver.ts');
      const store = await mysqlDriver.open(${JSON.stringify(queue)});
      await store.commit(${JSON.stringify({ ...NOTHING, inserts: [newJob('a')] })});`;
    await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script]);
    expect(await (await emptyStore(subject, queue)).get('a')).toMatchObject({ state: 'waiting' });
  });
});
