import { writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { setTimeout as pause } from 'node:timers/promises';
import { RICH, shop, viewOf } from './shop.js';

// Runs the shop on the release until every kind of work is half done, and is then killed.

const [release, url, viewFile] = process.argv.slice(2) as [string, string, string];

// Nothing of the machine goes into the dump.
os.hostname = () => 'web-1';
syncBuiltinESMExports();
Error.stackTraceLimit = 0;

const { createQueue, defineJob } = await import(`${release}/dist/index.js`);
const hanging = new Set<string>();
const { jobs, config } = shop(defineJob, {
  did() {},
  async hurdle(label) {
    if (label.endsWith('?')) throw new Error('Request failed with status code 503');
    if (label.endsWith('!')) await new Promise(() => hanging.add(label));
  },
  markers: url.startsWith('redis') ? undefined : url,
});
const queue = createQueue({ url, ...config, lease: '6s' });
const inTheClear = createQueue({ url });
const send = (job, label: string, options = {}) => inTheClear.dispatch(job, label, { id: label, ...options });
async function until(test: () => unknown) {
  while (!(await test())) await pause(20);
}
const reaches = (id: string, state: string) => until(async () => (await queue.get(id))?.state === state);
const { plain, brittle } = jobs;

await queue.pause('held');
await queue.work({ concurrency: 20 });

await send(plain, 'completed', { tags: ['vip'], operationKey: 'order:1' });
await send(plain, 'running!', { tags: ['vip'] });
await send(plain, 'delayed', { delay: '30m' });
await send(plain, 'cancelled', { delay: '30m' });
await queue.cancel('cancelled');
await send(jobs.needless, 'deleted');
await send(jobs.patient, 'backoff?');
for (const label of ['failed?', 'forgotten?', 'paced 1?', 'paced 2?']) {
  await send(brittle, label);
  await reaches(label, 'failed');
}
await queue.failed.forget('forgotten?');
await queue.failed.retry(['paced 1?', 'paced 2?'], { rate: '2/h', toQueue: 'held' });

await inTheClear.dispatch(jobs.rich, RICH, { id: 'rich' });
await queue.dispatch(plain, 'encrypted', { id: 'encrypted', queue: 'held' });
for (const label of ['ann 1', 'ann 2', 'ann 3', 'bob 1']) await send(jobs.fair, label);
await send(jobs.unique, 'unique', { delay: '30m' });
await send(jobs.debounced, 'draft 1');
await send(jobs.debounced, 'draft 2');
for (const label of ['order 1!', 'order 2', 'order 3']) await send(jobs.ordered, label);
await send(jobs.single, 'slot 1!');
await until(() => hanging.has('slot 1!'));
await send(jobs.single, 'slot 2');
await send(jobs.hourly, 'grant 1');
await reaches('grant 1', 'completed');
for (const label of ['grant 2', 'grant 3']) await send(jobs.hourly, label);
await send(jobs.guarded, 'trip?');
await reaches('trip?', 'failed');
await send(jobs.guarded, 'probe');
await send(jobs.pay, 'pay!');
await send(jobs.wire, 'wire!');
await send(jobs.refund, 'stranded?');
await reaches('stranded?', 'failed');
await queue.failed.retry('stranded?', { effect: { happened: true } });
await reaches('stranded?', 'failed');

const members = [plain.with('member 1'), plain.with('member 2!'), plain.with('member 3', { delay: '30m' })];
await inTheClear.batch(members, { id: 'batch', onSuccess: jobs.gather.with('batch') });
const links = [
  plain.with('link 1'),
  [plain.with('link 2a'), plain.with('link 2b!')],
  jobs.gather.with('link 3'),
];
await inTheClear.chain(links, { id: 'chain' });
await inTheClear.chain([brittle.with('broken 1?'), plain.with('broken 2')], { id: 'broken' });
const lost = [brittle.with('lost member?', { id: 'lost member?' }), plain.with('lost', { delay: '30m' })];
await inTheClear.batch(lost, { id: 'cancelled batch', allowFailures: true });
await reaches('lost member?', 'failed');
await queue.batches.cancel('cancelled batch');

await until(() => hanging.size === 7);
// The limits park their jobs, and the chores have their first turn.
await pause(2000);
writeFileSync(viewFile, `${JSON.stringify({ at: Date.now(), view: await viewOf(queue) })}\n`);
process.kill(process.pid, 'SIGKILL');
