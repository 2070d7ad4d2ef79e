import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { defineJob } from '../../../src/index.js';
import { emptyProject } from '../../support/project.js';
import { errorOf, fileOf, realQueue } from '../../support/queues.js';
import { runNode } from '../../support/scripts.js';

/** Starts processes on one queue, and lets them all run `source` at the same moment. */
async function startTogether(count: number, address: object, source: string, beforeGo = () => {}) {
  const project = emptyProject({
    ready: '',
    'script.js': `
      import { appendFileSync, existsSync } from 'node:fs';
      import { setTimeout as pause } from 'node:timers/promises';
      import { createQueue, defineJob } from 'dogged';
      const ran = [];
      const job = defineJob({ name: 'a', handle: (pid) => ran.push(pid) });
      const queue = createQueue({ ...${JSON.stringify(address)}, jobs: [job] });
      appendFileSync('ready', '.');
      while (!existsSync('go')) await pause(2);
      ${source}`,
  });
  const ended = Promise.all(Array.from({ length: count }, () => runNode(['script.js'], project.folder)));
  const sizeOf = (name: string) => readFileSync(`${project.folder}/${name}`).length;
  await Promise.race([ended, expect.poll(() => sizeOf('ready'), { timeout: 50_000 }).toBe(count)]);
  beforeGo();
  project.write('go', '');
  return { ended, sizeOf };
}

test('ten processes that start together on a new file all succeed, and each job runs once', async () => {
  const { queue, address } = realQueue({});
  const { ended } = await startTogether(
    10,
    address,
    `await queue.dispatchMany(job, Array.from({ length: 20 }, (_, n) => process.pid + ':' + n));
     await (await queue.work({ stopWhenEmpty: true })).stopped;
     console.log(JSON.stringify(ran));`,
  );
  const ran = (await ended).flat();
  expect([ran.length, new Set(ran).size, (await queue.stats()).total.completed]).toEqual([200, 200, 200]);
});

test('while another program holds the write lock for 2 s, eight processes see no error and their timers fire', async () => {
  const { queue, address } = realQueue({});
  await queue.connect();
  const other = new Database(fileOf(address));
  const { ended, sizeOf } = await startTogether(
    8,
    address,
    `let isStored = false;
     const sent = queue.dispatch(job, process.pid).then(() => (isStored = true));
     for (let tick = 0; tick < 20; tick++) await pause(10);
     const hadToWait = !isStored;
     appendFileSync('ready', '.');
     await sent;
     console.log(hadToWait);`,
    () => other.exec('BEGIN IMMEDIATE'),
  );
  // The lock is given back only when every process has seen its timers fire while it waits.
  await Promise.all([pause(2000), expect.poll(() => sizeOf('ready')).toBe(16)]);
  other.exec('COMMIT').close();
  expect([await ended, (await queue.stats()).total.waiting]).toEqual([Array(8).fill(true), 8]);
});

test('a file in a newer format is refused', async () => {
  const { queue, address } = realQueue({});
  await queue.connect();
  new Database(fileOf(address)).exec(`UPDATE "dogged_${address.namespace}_meta" SET format = 99`).close();
  expect(await errorOf(() => realQueue(address).queue.dispatch(defineJob({ name: 'a' })))).toMatchObject({
    code: 'store_refused',
    message: expect.stringMatching(/queue\.db holds data in format 99, .* Upgrade the dogged package/),
  });
  expect(await queue.list()).toEqual([]);
});

test('a file that is no database is refused, and left as it is', async () => {
  const { queue, address } = realQueue({});
  const text = 'Notes that someone needs. '.repeat(100);
  writeFileSync(fileOf(address), text);
  const job = defineJob({ name: 'a' });
  const errors = await Promise.all([1, 2].map((n) => errorOf(() => queue.dispatch(job, n))));
  expect(errors.map((error) => error.message)).toEqual(
    Array(2).fill(expect.stringContaining('not a database')),
  );
  expect(readFileSync(fileOf(address), 'utf8')).toBe(text);
});

test.each([
  ['', []],
  ['?synchronous=normal', ['no_persistence']],
])('a worker on sqlite:FILE%s warns of %o', async (query, codes) => {
  const url = realQueue({}).address.url + query;
  const { queue, logs } = realQueue({ url, jobs: [defineJob({ name: 'a', handle() {} })] });
  await queue.work();
  expect(logs.map((record) => record.code)).toEqual(codes);
});
