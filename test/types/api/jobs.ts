import { createQueue, defineJob, type Job } from 'dogged';
import { useTestQueue } from 'dogged/testing';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

const queue = createQueue();

// A schema types the dispatch by its input, and all else by its output.
const book = defineJob({
  name: 'book',
  schema: z.object({ orderId: z.number(), at: z.string().transform((text) => new Date(text)) }),
  operationKey: ({ orderId }) => orderId,
  retryUntil: ({ at }) => at,
  unique: { key: ({ at }) => at.getTime() },
  handle: (payload) => expectTypeOf(payload).toEqualTypeOf<{ orderId: number; at: Date }>(),
  failed: (payload) => expectTypeOf(payload.at).toEqualTypeOf<Date>(),
});
await queue.dispatch(book, { orderId: 1, at: '' }, { delay: '10s' });
await queue.dispatch(book.with({ orderId: 1, at: '' }));
expectTypeOf(useTestQueue(queue).dispatched(book)).toEqualTypeOf<{ orderId: number; at: string }[]>();
// @ts-expect-error a wrong type
await queue.dispatch(book, { orderId: '1', at: '' });
// @ts-expect-error a missing field
await queue.dispatch(book, { orderId: 1 });
// @ts-expect-error a field too many
await queue.dispatch(book, { orderId: 1, at: '', note: '' });
// @ts-expect-error no payload
await queue.dispatch(book);
// @ts-expect-error the schema's output
book.with({ orderId: 1, at: new Date() });
// @ts-expect-error a wrong payload among many
await queue.dispatchMany(book, [{ orderId: 1, at: '' }, {}]);
// @ts-expect-error a wrong payload
await queue.runNow(book, 1);
// @ts-expect-error a bare number
await queue.dispatch(book, { orderId: 1, at: '' }, { delay: 10 });
// @ts-expect-error an unknown option
defineJob({ name: 'a', retries: 3 });

// Without a schema, the handler types the payload.
const greet = defineJob({ name: 'greet', async handle(_: { to: string }) {} });
await queue.dispatch(greet, { to: 'a' });
// @ts-expect-error a wrong type
await queue.dispatch(greet, { to: 1 });
await queue.dispatch(defineJob({ name: 'no payload', async handle() {} }));

// Jobs that dispatch each other, or themselves, keep their types.
const ping = defineJob({
  name: 'ping',
  schema: z.number(),
  async handle(n, job) {
    if (n > 9) return job.delete();
    await job.dispatch(ping, n + 1);
    // @ts-expect-error a wrong payload
    await job.dispatch(pong, n);
    return job.dispatch(pong, String(n));
  },
});
const pong = defineJob({
  name: 'pong',
  schema: z.string(),
  handle: (text, job) => job.dispatch(ping, text.length),
});

// A contract types its code and its result.
const pdf = defineJob({ name: 'pdf', schema: z.string(), result: z.object({ pages: z.number() }) });
const render = pdf.implement(async (html) => ({ pages: html.length }));
// @ts-expect-error a wrong result
pdf.implement(async () => ({ pages: 'two' }));
// @ts-expect-error no result
pdf.implement({ async handle() {} });
expectTypeOf(await queue.wait(await queue.dispatch(pdf, ''))).toEqualTypeOf<{ pages: number }>();
expectTypeOf(await queue.wait(await queue.dispatch(pdf.with('')))).toEqualTypeOf<{ pages: number }>();
expectTypeOf(await queue.runNow(render, '')).toEqualTypeOf<{ pages: number }>();
expectTypeOf(await queue.wait('an id')).toBeUnknown();

// What setup gives must suit every job.
const needsDb = defineJob({ name: 'db', handle: (_: number, job: Job<{ db: string }>) => job.context.db });
createQueue({
  jobs: [needsDb, book, greet, ping, pong, render],
  setup: async () => ({ db: '', more: 1 }),
  teardown: (context) => expectTypeOf(context).toEqualTypeOf<{ db: string; more: number }>(),
});
// @ts-expect-error another context
createQueue({ jobs: [needsDb], setup: () => ({ db: 1 }) });

// A batch's results have the payload that the member's handler got, and its result.
const measure = defineJob({ name: 'measure', schema: z.string().transform(Number), result: z.date() });
defineJob({
  name: 'sum',
  async handle(_, job) {
    for await (const member of job.batch!.results(measure))
      expectTypeOf(member).toEqualTypeOf<{ id: string; payload: number; result: Date }>();
    for await (const { payload } of job.batch!.previous!.results(needsDb)) expectTypeOf(payload).toBeNumber();
    // @ts-expect-error not a job
    job.batch?.results('measure');
    expectTypeOf(job.failure?.error.message).toEqualTypeOf<string | undefined>();
  },
});
