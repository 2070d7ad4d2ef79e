import { copyFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { appWith, emptyProject } from '../../support/project.js';
import { fileOf, outcomesOf, realQueue } from '../../support/queues.js';
import { runNode } from '../../support/scripts.js';

const REFUSAL =
  /^A second copy of SQLite in this process has opened .*\.db, .* Give the queue a file of its own/;

/** The system loads a library at another path as another copy. */
function copyBindingInto(folder: string) {
  new Database(':memory:').close();
  const loaded = Object.keys(createRequire(import.meta.url).cache);
  copyFileSync(
    loaded.find((path) => /better-sqlite3.*\.node$/.test(path))!,
    join(folder, 'other-sqlite.node'),
  );
}

const BETTER = `import Database from 'better-sqlite3';`;
const OWN_COPY = `${BETTER} const open = (file) => new Database(file);`;
const OTHER_COPY = `${BETTER} const open = (file) => new Database(file, { nativeBinding: 'other-sqlite.node' });`;
const BUILT_IN = `import { DatabaseSync } from 'node:sqlite'; const open = (file) => new DatabaseSync(file);`;

/** Runs an application. Gives what became of each `send()`, and what another process then finds in app.db. */
async function run(copy: string, source: string) {
  const { folder } = emptyProject({
    'script.js': `
      import { setTimeout as pause } from 'node:timers/promises';
      import { createQueue, defineJob } from 'dogged';
      ${copy}
      const queue = createQueue({ url: 'sqlite:app.db' });
      const answers = [];
      async function send(options) {
        try {
          await queue.dispatch(defineJob({ name: 'a' }), 1, options);
          answers.push('stored');
        } catch (error) {
          answers.push(error.message);
        }
      }
      const TABLE = 'CREATE TABLE orders (id)';
      const ORDER = 'INSERT INTO orders VALUES (1)';
      ${source}
      console.log(JSON.stringify(answers));`,
  });
  copyBindingInto(folder);
  const answers: string[] = await runNode(['script.js'], folder);
  const file = join(folder, 'app.db');
  const db = new Database(file);
  expect(db.pragma('integrity_check', { simple: true })).toBe('ok');
  const orders = db.prepare('SELECT count(*) FROM orders').pluck().get();
  db.close();
  const { total } = await realQueue({ url: `sqlite:${file}` }).queue.stats();
  return { answers, orders, jobs: total.waiting };
}

describe.each([
  ['other-sqlite.node', OTHER_COPY],
  ...('sqlite' in process.versions ? [['node:sqlite', BUILT_IN]] : []),
])("with the queue's file open in %s", (name, copy) => {
  const refused = expect.stringMatching(REFUSAL);

  test("a busy queue refuses by name, and the application's commits outlast its closing", async () => {
    const result = await run(
      copy!,
      `for (let n = 0; n < 50; n++) await send();
       const db = open('app.db');
       db.exec(TABLE + '; BEGIN IMMEDIATE; ' + ORDER);
       await send();
       db.exec('COMMIT');
       await queue.close();
       db.exec(ORDER);`,
    );
    expect(result).toEqual({ answers: [...Array(50).fill('stored'), refused], orders: 2, jobs: 50 });
    expect(result.answers.at(-1)).toContain(name);
  });

  test('a queue that connects later is refused, also once the other copy has closed', async () => {
    const source = `const db = open('app.db');
      db.exec('PRAGMA journal_mode = WAL; ' + TABLE + '; BEGIN IMMEDIATE; ' + ORDER);
      await send();
      db.exec('COMMIT; ' + ORDER);
      db.close();
      await send();`;
    expect(await run(copy!, source)).toEqual({ answers: [refused, refused], orders: 2, jobs: 0 });
  });

  test('a file gets no log in the middle of a transaction', async () => {
    const source = `const db = open('app.db');
      db.exec(TABLE + '; BEGIN IMMEDIATE; ' + ORDER);
      const sent = send();
      await Promise.race([sent, pause(200)]);
      db.exec('COMMIT');
      await sent;
      db.exec(ORDER);
      await send();`;
    expect(await run(copy!, source)).toEqual({ answers: ['stored', refused], orders: 2, jobs: 1 });
  });

  test('a copy that came and went between two dispatches loses no job', async () => {
    const source = `await send();
      const db = open('app.db');
      db.exec(TABLE + '; ' + ORDER);
      db.close();
      await send();`;
    const answers = ['stored', expect.stringMatching(/-wal was removed or replaced/)];
    expect(await run(copy!, source)).toEqual({ answers, orders: 1, jobs: 1 });
  });
});

test("a second copy's transaction takes a job only while the queue has no connection of its own", async () => {
  const inTransaction = `const db = open('app.db');
    db.exec(TABLE + '; BEGIN IMMEDIATE; ' + ORDER);
    await send({ tx: db });
    db.exec('COMMIT');`;
  const migrated = `const other = createQueue({ url: 'sqlite:app.db' }); await other.connect(); await other.close();`;
  expect(await run(OTHER_COPY, migrated + inTransaction)).toEqual({
    answers: ['stored'],
    orders: 1,
    jobs: 1,
  });
  const answers = [expect.stringMatching(REFUSAL)];
  expect(await run(OTHER_COPY, `await queue.connect(); ${inTransaction}`)).toEqual({
    answers,
    orders: 1,
    jobs: 0,
  });
});

test('one copy may have many connections, and a second copy another file', async () => {
  const source = `await queue.connect();
    new Database('own.db', { nativeBinding: 'other-sqlite.node' }).exec('PRAGMA journal_mode = WAL; ' + TABLE);
    const db = open('app.db');
    db.exec(TABLE + '; BEGIN IMMEDIATE; ' + ORDER);
    const sent = send();
    await send({ tx: db });
    db.exec('COMMIT');
    await sent;`;
  expect(await run(OWN_COPY, source)).toEqual({ answers: ['stored', 'stored'], orders: 1, jobs: 2 });
});

test('when a handler opens a second copy, dogged work stores its outcome and exits with the refusal', async () => {
  const app = appWith(`${OTHER_COPY}
    export const a = defineJob({ name: 'a', handle: (file) => void (globalThis.db = open(file).exec('CREATE TABLE t (n)')) });`);
  copyBindingInto(app.folder);
  const id = await app.dispatch('a', fileOf(app.address));
  expect(await app.run('work')).toMatchObject({ code: 1, stderr: expect.stringMatching(REFUSAL) });
  expect(outcomesOf(await app.queue.get(id))).toEqual(['completed']);
});
