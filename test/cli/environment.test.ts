import { expect, test } from 'vitest';
import { describeWithPostgres, newDatabase } from '../store/postgres/server.js';
import { appWith } from '../support/project.js';
import { outcomesOf } from '../support/queues.js';

// Its first attempt needs the supervisor's connection to be recovered, and its second a process of the alone pool.
const CRASHES_ONCE = `export const crash = defineJob({
  name: 'crash', backoff: 0, handle(_, job) { if (job.attempt === 1) process.exit(3); } });`;

describeWithPostgres("the environment of dogged work's connections", (server) => {
  test.each([
    ['.env', { files: { '.env': 'PGPASSWORD=throwaway' }, jobs: '' }],
    ["the jobs' module", { files: {}, jobs: `process.env.PGPASSWORD = 'throwaway';` }],
  ])('a password that %s sets reaches every process and thread', async (_, { files, jobs }) => {
    const address = { url: await newDatabase(server().url), namespace: 'default' };
    const url = `url: '${address.url.replace(':throwaway', '')}'`;
    const app = appWith(jobs + CRASHES_ONCE, { address, files, config: url });
    const id = await app.dispatch('crash');
    expect(await app.run('work', '--stop-when-empty')).toMatchObject({ code: 0, stderr: '' });
    expect(outcomesOf(await app.queue.get(id))).toEqual(['crashed', 'completed']);
  });

  test('after a reload, the supervisor follows .env to another database', async () => {
    const [before, after] = [await newDatabase(server().url), await newDatabase(server().url)];
    const envFor = (url: string) => `PGDATABASE=${new URL(url).pathname.slice(1)}`;
    const app = appWith(CRASHES_ONCE, {
      address: { url: after, namespace: 'default' },
      config: `url: '${new URL('/', after).href}'`,
      files: { '.env': envFor(before) },
    });
    await app.run('dispatch', 'crash');
    const worker = app.start('work', '--watch');
    await expect.poll(() => worker.output.stdout).toContain('"event":"completed"');
    app.write('.env', envFor(after));
    const job = await app.becomes(await app.dispatch('crash'), { state: 'completed' });
    expect(outcomesOf(job)).toEqual(['crashed', 'completed']);
  });
});

test("doctor's probe starts its workers as dogged work does, with nothing of .env given to Node itself", async () => {
  const app = appWith(CRASHES_ONCE, {
    config: `...(process.send && (note('worker'), process.exit(1)))`,
    files: {
      '.env': 'NODE_OPTIONS=--import=./preload.js',
      'preload.js': `import { note } from './journal.js'; note('preloaded');`,
    },
  });
  await app.run('doctor', '--probe');
  expect(new Set(app.journal().map((entry) => entry.what))).toEqual(new Set(['worker']));
});
