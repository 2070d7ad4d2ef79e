import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { defineJob } from '../../src/index.js';
import { coreOf } from '../../src/queue/core.js';
import { emptyProject } from '../support/project.js';
import { faultyProxy } from '../support/proxy.js';
import { nextEvents, outcomesOf, realQueue, workUntilEmpty } from '../support/queues.js';
import { runNode } from '../support/scripts.js';
import { describeEachServer } from '../support/stores.js';

// It passes itself on to new threads, so the one that renews the lease has the wrong time too.
const WRONG_CLOCK = `
  import { writeFileSync } from 'node:fs';
  import { syncBuiltinESMExports } from 'node:module';
  import threads from 'node:worker_threads';
  if (!threads.isMainThread) writeFileSync('thread' + process.env.OFFSET, '');
  threads.Worker = class extends threads.Worker {
    constructor(file, options) { super(file, { ...options, execArgv: ['--import', import.meta.url] }); }
  };
  syncBuiltinESMExports();
  const offset = Number(process.env.OFFSET);
  const RealDate = Date;
  globalThis.Date = class extends RealDate {
    constructor(...args) { super(...(args.length > 0 ? args : [Date.now()])); }
    static now() { return RealDate.now() + offset; }
  };
  Object.defineProperty(performance, 'timeOrigin', { value: performance.timeOrigin + offset });`;

describeEachServer((store) => {
  async function behindProxy(jobs) {
    const proxy = await faultyProxy(store.server());
    const { queue: direct, address } = realQueue({}, store);
    const { queue } = realQueue({ ...address, url: proxy.url, jobs });
    // Redis answers the first call of a script without running it.
    for (const unique of [false, true])
      await queue.dispatch(defineJob({ name: 'warm-up', queue: 'aside', unique }));
    if (jobs.length > 0) await workUntilEmpty(queue, { queues: ['idle', 'idle-too'] });
    /** Drops the reply to the write of the payload "marked", and makes sure that the store applied it. */
    async function dropReply(lastStatement = '') {
      let isSent = false;
      await proxy.dropReplyTo(
        (request) => (isSent ||= request.includes('marked')) && request.includes(lastStatement),
      );
      proxy.cut();
      const stored = await direct.list();
      proxy.mend();
      expect(stored.map((job) => job.payload)).toContain('marked');
    }
    return { queue, dropReply, listed: () => queue.list({ name: 'a' }) };
  }

  test.each([
    ['a plain job', false, undefined],
    ['a unique job', true, undefined],
    ["a job with the caller's id", false, 'own'],
  ])(
    'when the reply to the dispatch of %s is lost, it is stored once and is no duplicate',
    async (_, unique, id) => {
      const { queue, dropReply, listed } = await behindProxy([]);
      const [dispatched] = await Promise.all([
        queue.dispatch(defineJob({ name: 'a', unique }), 'marked', { id }),
        dropReply(),
      ]);
      expect(dispatched.duplicate).toBe(false);
      expect(await listed()).toMatchObject([{ id: dispatched.id }]);
    },
  );

  test('when the reply to an exchange is lost, no job is doubled, stranded or charged a second try', async () => {
    const ran: string[] = [];
    const job = defineJob({
      name: 'a',
      tries: 1,
      async handle(label: string, attempt) {
        ran.push(label);
        if (label === 'first') await attempt.dispatch(job, 'marked');
      },
    });
    const { queue, dropReply, listed } = await behindProxy([job]);
    await queue.dispatchMany(job, ['first', 'second']);
    // That exchange settles the first job, stores its follow-up, and claims the second.
    await Promise.all([
      dropReply(store.kind === 'mysql' ? 'COMMIT' : ''),
      nextEvents(queue, 'completed', 3),
      queue.work({ concurrency: 1 }),
    ]);
    expect(ran).toEqual(['first', 'second', 'marked']);
    expect((await listed()).map(outcomesOf)).toEqual([['completed'], ['completed'], ['completed']]);
  });

  test('with clocks five minutes ahead and behind, a 3 s delay is 3 s and no lease ends early', async () => {
    const { queue, address } = realQueue({}, store);
    await queue.connect();
    const start = `
      import { createQueue, defineJob } from 'dogged';
      import { existsSync } from 'node:fs';
      import { setTimeout as pause } from 'node:timers/promises';
      const until = async (file) => { while (!existsSync(file)) await pause(20); };
      const job = defineJob({ name: 'a', handle: (file) => file && until(file) });
      const queue = createQueue({ ...${JSON.stringify(address)}, lease: '3s', jobs: [job] });`;
    const finish = `await until('end'); await queue.close();`;
    const { folder, write } = emptyProject({
      'clock.js': WRONG_CLOCK,
      'behind.js': `${start} await queue.work(); ${finish}`,
      // It also reaps, and by its own clock every lease has ended.
      'ahead.js': `${start}
        await queue.work({ queues: ['other'] });
        await until('send');
        await queue.dispatch(job, undefined, { id: 'delayed', delay: '3s' });
        ${finish}`,
    });
    const run = (file: string, offset: number) =>
      runNode(['--import', `${folder}/clock.js`, file], folder, { OFFSET: String(offset) });
    const ended = Promise.all([run('behind.js', -300_000), run('ahead.js', 300_000)]);
    const long = await queue.dispatch(defineJob({ name: 'a' }), 'end');
    await expect.poll(() => queue.get(long.id)).toMatchObject({ state: 'running' });

    const sentAfter = Date.now();
    write('send', '');
    await expect.poll(() => queue.get('delayed')).toMatchObject({ state: 'completed' });
    expect(Date.now() - sentAfter).toBeGreaterThanOrEqual(3000);
    const { dispatchedAt, attempts } = (await queue.get('delayed'))!;
    const leases = await (await coreOf(queue)!.store()).workers();
    const times = [+dispatchedAt, +attempts[0].startedAt, ...leases.map((lease) => lease.expiresAt)];
    expect(times.map((time) => Math.abs(time - sentAfter) < 60_000)).toEqual([true, true, true, true]);
    write('end', '');
    await ended;
    expect(readdirSync(folder)).toEqual(expect.arrayContaining(['thread-300000', 'thread300000']));
    expect(outcomesOf(await queue.get(long.id))).toEqual(['completed']);
  });
});
