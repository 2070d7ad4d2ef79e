import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { openDatabase } from '../../examples/payments/database.js';
import { defineJob } from '../../src/index.js';
import { errorOf, realQueue, workUntilEmpty } from '../support/queues.js';
import { describeEachStore } from '../support/stores.js';
import { runStatements } from './dumps.js';
import { emptyDatabase, projectAt } from './older-store.js';
import { buildRelease, hasRelease } from './release.js';

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

if (!hasRelease)
  console.warn("Skipped the tests beside the release: its commit is not in this copy's history.");

describe.runIf(hasRelease)('beside the release', () => {
  let folder: string;
  let release: any;
  beforeAll(async () => {
    folder = buildRelease();
    release = await import(join(folder, 'dist/index.js'));
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  function releasedQueue(url: string, jobs: unknown[] = []) {
    const queue = release.createQueue({ url, jobs, logger: SILENT });
    onTestFinished(() => queue.close());
    return queue;
  }

  describeEachStore((store) => {
    test('the upgrade is refused while its worker lives, which works on, and succeeds once that has stopped', async () => {
      const url = await emptyDatabase(store);
      const echo = release.defineJob({
        name: 'echo',
        result: z.string(),
        handle: async (payload) => payload,
      });
      const older = releasedQueue(url, [echo]);
      const worker = await older.work();

      const { queue } = realQueue({ url });
      const refusal = new RegExp(`alive: process ${process.pid} on .*Stop each "dogged work"`);
      expect(await errorOf(() => queue.dispatch(defineJob({ name: 'echo' })))).toMatchObject({
        code: 'store_refused',
        message: expect.stringMatching(refusal),
      });
      const project = projectAt(url);
      expect(await project.run('migrate')).toMatchObject({ code: 1, stderr: expect.stringMatching(refusal) });
      if (store.kind !== 'redis') {
        const { stdout } = await project.run('migrate', '--sql');
        await expect(runStatements(url, stdout)).rejects.toThrow('Stop the workers of the older Dogged');
      }
      const job = await older.dispatch(echo, 'still here');
      expect(await older.wait(job)).toBe('still here');

      await worker.stop();
      expect(await queue.get(job.id)).toMatchObject({ state: 'completed', result: 'still here' });
    });

    test('its producer, still connected, gets each job stored or an error', async () => {
      const url = await emptyDatabase(store);
      const rules = {
        plain: {},
        unique: { unique: true },
        ordered: { concurrency: { ordered: true } },
        debounced: { debounce: { wait: '1ms' } },
        fair: { fairKey: () => 'ann' },
      };
      const older = releasedQueue(url);
      const olderJob = (name: string) => release.defineJob({ name, ...rules[name] });
      await older.dispatch(olderJob('plain'), 'before');

      const ran: string[] = [];
      const jobs = Object.entries(rules).map(([name, rule]) =>
        defineJob<any>({ name, ...rule, handle: async (label) => void ran.push(label) }),
      );
      const { queue } = realQueue({ url, jobs });
      await queue.stats();

      const attempts: Record<string, () => Promise<unknown>> = {
        ...Object.fromEntries(
          Object.keys(rules).map((name) => [name, () => older.dispatch(olderJob(name), name)]),
        ),
        batch: () => older.batch([olderJob('plain').with('batch')]),
        chain: () => older.chain([olderJob('plain').with('chain')]),
      };
      if (store.kind !== 'redis') {
        const db = openDatabase(url);
        onTestFinished(() => db.destroy());
        attempts.tx = () => db.transaction((tx) => older.dispatch(olderJob('plain'), 'tx', { tx }));
      }
      const accepted = ['before'];
      for (const [label, attempt] of Object.entries(attempts)) {
        await attempt().then(
          () => accepted.push(label),
          (error) => expect(error.mayHaveBeenStored).toBeFalsy(),
        );
      }
      await workUntilEmpty(queue);
      expect(ran.sort()).toEqual(accepted.sort());
      // Shared state is where an older version could misread a newer one.
      expect(accepted).not.toContain('unique');
    });

    test('its worker cannot start afterwards, on an open connection or a new one, and takes no job', async () => {
      const url = await emptyDatabase(store);
      const ran: unknown[] = [];
      const jobs = [release.defineJob({ name: 'plain', handle: async (label) => void ran.push(label) })];
      const connected = releasedQueue(url, jobs);
      await connected.stats();
      const { queue } = realQueue({ url });
      const { id } = await queue.dispatch(defineJob({ name: 'plain' }));

      const started = releasedQueue(url, jobs);
      await expect(started.dispatch(jobs[0])).rejects.toThrow(/upgrade the dogged package/i);
      await expect(started.work()).rejects.toThrow(/upgrade the dogged package/i);
      await expect(connected.work()).rejects.toThrow();
      expect(ran).toEqual([]);
      expect(await queue.list()).toMatchObject([{ id, state: 'waiting' }]);
    });
  });
});
