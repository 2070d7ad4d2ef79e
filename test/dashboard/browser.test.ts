import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { defineJob } from '../../src/index.js';
import { paymentJob } from '../effects/helpers.js';
import { appWith } from '../support/project.js';
import { clockedQueue, realQueue } from '../support/queues.js';
import { findBinary } from '../support/server-process.js';
import { sqsQueue } from '../support/sqs-queue.js';
import { createNodeHandler, linkOf, serve } from './site.js';

const executablePath = findBinary('chromium');
if (!executablePath) console.warn("chromium is not on PATH, so the dashboard's pages are not tested.");

describe.runIf(executablePath)('in Chromium', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser.close());

  async function open(url: string, width = 1280) {
    const page = await browser.newPage({ viewport: { width, height: 800 } });
    onTestFinished(() => page.close());
    const [complaints, requests]: string[][] = [[], []];
    page.on('console', (message) => complaints.push(message.text()));
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('request', (request) => requests.push(request.url()));
    await page.goto(url);
    const shows = (text: string) => expect.poll(() => page.locator('body').innerText()).toContain(text);
    return { page, shows, complaints, requests };
  }
  const mounted = async (queue, options = {}) =>
    `${await serve(createNodeHandler(queue, { authorize: () => true, ...options }))}/ops/queue`;

  test('the schedules page says why a schedule drops its ticks', async () => {
    const bill = defineJob({ name: 'bill', queue: 'billing', handle() {} });
    const { queue } = realQueue({ jobs: [bill], schedules: [{ job: bill, every: '1s' }] });
    await queue.work({ queues: ['default'] });
    const { page, shows } = await open(await mounted(queue));
    await page.getByRole('link', { name: 'Schedules' }).click();
    await shows('no worker serves this queue');
  });

  test('an incident goes from the overview to a finished replay', async () => {
    const app = appWith(`
      export const book = defineJob({ name: 'book', tries: 2, backoff: 0, handle(order, job) {
        if (!allowed('courier')) throw new Error('The courier refused order ' + order);
        note('booked', job);
      } });`);
    await app.queue.dispatchMany(defineJob({ name: 'book' }) as any, [1, 2, 3, 4, 5, 6]);
    app.start('work');
    const dashboard = app.start('dashboard', '--port=0');
    await expect.poll(async () => (await app.queue.stats()).total.failed).toBe(6);
    const link = await linkOf(dashboard);
    const { page, shows, complaints, requests } = await open(link);

    await shows('6 book jobs failed in the last hour');
    expect(page.url()).not.toContain('token');
    await page.getByRole('link', { name: 'Review' }).click();
    await page.getByRole('link', { name: 'book', exact: true }).click();
    await shows('was started twice, and has failed');
    expect(await page.locator('.track .run').count()).toBe(2);
    await page.goBack();
    await page.reload();

    app.allow('courier');
    await page.getByRole('button', { name: 'Replay', exact: true }).press('Enter');
    await page.getByLabel('Pace').selectOption('10/s');
    await shows('The last is due');
    expect((await app.queue.stats()).total.failed).toBe(6);
    await page.getByRole('button', { name: 'Replay 6 jobs' }).click();
    await shows('Replayed 6 jobs.');
    await page.keyboard.press('Escape');
    await shows('No failed job matches');
    await expect.poll(async () => (await app.queue.stats()).total.completed).toBe(6);
    expect(app.journal('booked')).toHaveLength(6);

    await page.getByRole('link', { name: 'Overview' }).click();
    await page.getByRole('button', { name: 'Pause default' }).click();
    await page.getByRole('button', { name: 'Resume default' }).waitFor();
    expect((await app.queue.stats()).queues).toMatchObject([{ paused: true }]);
    expect(complaints).toEqual([]);
    expect(requests.filter((url) => !url.startsWith(link.split('#')[0]))).toEqual([]);

    dashboard.child.kill();
    await shows('does not answer');
  });

  async function uncertainPayment() {
    const payment = paymentJob();
    const { queue, drain } = clockedQueue({ jobs: [payment.job] });
    await queue.dispatch(payment.job, 1, { id: 'p' });
    await drain();
    return { ...payment, queue, drain, url: `${await mounted(queue)}#/job?id=p` };
  }

  test("a replay gives an uncertain effect its result, which stands in no request's URL", async () => {
    const { drain, calls, ledger, url } = await uncertainPayment();
    const { page, shows, requests } = await open(url);
    await page.getByRole('button', { name: 'Replay', exact: true }).click();
    await page.getByLabel('Did the uncertain effect happen?').selectOption('true');
    await page.getByLabel('Its result, as JSON').fill('{id}');
    await shows('The result is not JSON');
    await page.getByLabel('Its result, as JSON').fill('{"id": "ch_Zoë"}');
    await page.getByRole('button', { name: 'Replay 1 job' }).click();
    await shows('Replayed 1 job.');
    await drain();
    expect({ calls, ledger }).toEqual({ calls: [1], ledger: ['ch_Zoë'] });
    expect(requests.join()).not.toContain('ch_Zo');
  });

  test('an answer that stranded a payment is corrected on its page', async () => {
    const { queue, drain, calls, ledger, url } = await uncertainPayment();
    await queue.failed.retry('p', { effect: { happened: true } });
    await drain();
    const { page, shows, complaints } = await open(url);
    await shows('it happened, and gave no result');
    await page.getByRole('button', { name: 'Correct' }).click();
    const save = page.getByRole('button', { name: 'Save the answer' });
    await page.getByLabel('Did it happen?').selectOption('false');
    await shows('the effect will happen twice');
    expect(await save.isDisabled()).toBe(true);
    await page.getByLabel('Overrule').check();
    expect(await save.isDisabled()).toBe(false);

    await page.getByLabel('Did it happen?').selectOption('true');
    await page.getByLabel('Its result, as JSON').fill('{"id": "ch_1"}');
    await save.click();
    await shows('The answer is saved.');
    await page.keyboard.press('Escape');
    await page.getByRole('button', { name: 'Replay', exact: true }).click();
    await page.getByRole('button', { name: 'Replay 1 job' }).click();
    await shows('Replayed 1 job.');
    await drain();
    expect({ calls, ledger, complaints }).toEqual({ calls: [1], ledger: ['ch_1'], complaints: [] });
  });

  test('"Cancel 1 job" cancels that job, and not one that has joined the list since', async () => {
    const { queue, job, url } = await uncertainPayment();
    await queue.dispatch(job, 2, { id: 'counted', delay: '1d' });
    const { page, shows } = await open(url.replace('job?id=p', 'jobs?state=scheduled'));
    await page.getByRole('button', { name: /^Cancel all/ }).click();
    await page.getByRole('button', { name: 'Cancel 1 job' }).waitFor();
    await queue.dispatch(job, 3, { delay: '1d' });
    await page.getByRole('button', { name: 'Cancel 1 job' }).click();
    await shows('Cancelled 1 job.');
    expect(await queue.list({ state: 'cancelled' })).toMatchObject([{ id: 'counted' }]);
  });

  test("users' text stays text and fits a phone on every page, and read-only has no controls", async () => {
    const markup = `<img src=x onerror=alert(1)>${'w'.repeat(90)}`;
    const job = defineJob({ name: 'marked', handle: (_: any, own) => own.fail(new Error(markup)) });
    const { queue, drain } = clockedQueue({ jobs: [job] });
    await queue.batch([job.with(markup, { id: markup, tags: [markup] })], { name: markup });
    await drain();
    const url = await mounted(queue, { readOnly: true });
    const { page, shows, complaints } = await open(url, 360);
    for (const [place, text] of [
      ['', '<img src=x'],
      ['workers', 'Workers\n\nEvery process'],
      ['jobs', markup],
      ['schedules', 'No schedules'],
      ['failed', '<img src=x'],
      ['limits', 'No limit is in use'],
      ['batches', markup],
      ['tail', 'marked'],
      [`job?id=${encodeURIComponent(markup)}`, `"${markup}"`],
    ]) {
      await page.goto(`${url}#/${place}`);
      await shows(text);
      expect([place, await page.evaluate('document.documentElement.scrollWidth')]).toEqual([place, 360]);
      expect(await page.locator('img').count()).toBe(0);
      expect(await page.getByRole('button', { name: /Replay|Forget|Pause|Cancel/ }).count()).toBe(0);
    }
    expect(complaints).toEqual([]);
  });

  test("a count that includes SQS's is marked as approximate, and has no oldest wait", async () => {
    const { queue, producer } = await sqsQueue({});
    await producer.dispatchMany(defineJob<number>({ name: 'mail' }), [1, 2, 3]);
    const { page, shows } = await open(await mounted(queue));
    await shows('~ includes SQS');
    const cell = (label: string) => page.locator(`td[data-label="${label}"]`).innerText();
    expect([await cell('Waiting'), await cell('Running'), await cell('Oldest wait')]).toEqual([
      '~3',
      '0',
      '–',
    ]);
    await page.getByRole('link', { name: 'Jobs', exact: true }).click();
    await expect
      .poll(async () => (await page.locator('.tabs strong').allInnerTexts()).slice(0, 3))
      .toEqual(['~3', '0', '~3']);
  });

  test('a search stays in the URL, its list holds still under the pointer, and a hidden tab asks nothing', async () => {
    const { queue } = realQueue({});
    const job = defineJob({ name: 'mail' }) as any;
    await queue.dispatch(job, 1, { id: 'first' });
    const { page, shows, requests } = await open(`${await mounted(queue)}#/jobs`);
    await page.getByLabel('Search for').fill('mail');
    await page.keyboard.press('Enter');
    expect(page.url()).toMatch(/#\/jobs\?name=mail$/);
    await page.clock.install();
    await page.reload();
    await page.getByText('first').hover();
    await shows('Held');

    await queue.dispatch(job, 2, { id: 'second' });
    await page.waitForResponse(async (response) => (await response.text()).includes('"second"'));
    await page.clock.runFor(100);
    expect(await page.locator('tbody tr').count()).toBe(1);
    await page.mouse.move(0, 0);
    await shows('second');

    await page.evaluate("Object.defineProperty(document, 'hidden', { value: true })");
    const asked = requests.length;
    await page.clock.runFor(60_000);
    expect(requests).toHaveLength(asked);
  });
});
