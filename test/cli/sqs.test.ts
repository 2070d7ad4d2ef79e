import { expect, test } from 'vitest';
import { appWith } from '../support/project.js';
import { AwsError } from '../support/sqs.js';
import { emulator } from '../support/sqs-queue.js';

const JOBS = `export const quick = defineJob({ name: 'quick', handle() {} });`;

test('cancel and clear say what becomes of a job that is still in SQS', async () => {
  const app = appWith(JOBS, { sqs: (await emulator()).options });
  const id = await app.dispatch('quick');
  expect(await Promise.all([app.run('clear', '--force'), app.run('cancel', id)])).toMatchObject([
    { code: 1, stdout: '', stderr: expect.stringContaining('SQS holds about 1 job') },
    { code: 0, stdout: expect.stringContaining('it is cancelled when it does') },
  ]);
});

test('while SQS does not count, monitor fails and an alert of no worker does not resolve', async () => {
  const sqs = await emulator();
  const app = appWith(JOBS, { sqs: sqs.options, config: `alerts: { noWorker: '1s' }` });
  await app.dispatch('quick');
  expect((await app.run('monitor')).stdout).toMatch(/^default +~1 +- .* ALERT$/m);
  sqs.use(() => Promise.reject(new AwsError('AccessDenied', 403)));
  const [firing, other] = await Promise.all([app.run('monitor', '--json'), app.run('monitor', 'mail')]);
  expect(JSON.parse(firing.stdout)).toMatchObject({ alerts: [{ kind: 'noWorker' }], errors: { length: 1 } });
  expect(other).toMatchObject({ code: 1, stdout: expect.stringContaining('The SQS queue "default"') });
});
