import { inCleanContext } from '../async-context.js';
import { type Check, checkOptions, flag, wholeNumber } from '../job/checks.js';
import { blueprintOf, type Dispatchable } from '../job/definition.js';
import { type Duration, date, duration } from '../job/duration.js';
import { coreOrRefusal, type QueueCore } from '../queue/core.js';
import type { Queue } from '../queue/queue.js';
import { runSchedules } from '../queue/schedules.js';
import type { StoreSettings } from '../store/store.js';
import { choresOf, doIfDue } from '../worker/chores.js';
import { nextDueAt, runDueJobs } from './run-due-jobs.js';

export interface TestQueueOptions {
  /** Stands in for what `setup` gives, and `setup` does not run. */
  context?: unknown;
  /** Whether a handler's error rejects `drain` and `advance`. Default: true. */
  rethrow?: boolean;
  /** Where the fake clock starts. Default: the real time. */
  now?: Date;
  /** Default: 1, so that jobs run in a fixed order. */
  concurrency?: number;
}

export interface TestQueue {
  /** Runs every job that is due, and those that they make due. */
  drain(this: void): Promise<void>;
  /** Moves the clock, and runs each job as it falls due on the way. */
  advance(this: void, duration: Duration): Promise<void>;
  /** The payloads of this job's dispatches so far, in order. */
  dispatched<Input>(this: void, job: Dispatchable<Input>): Input[];
  /** The fake clock. */
  now(this: void): Date;
  /** Gives the queue back its real store. */
  restore(this: void): Promise<void>;
}

const anything: Check<unknown> = (value) => value;

/** Moves the application's own queue to an empty store in memory, with a fake clock. */
export function useTestQueue(queue: Queue, options: TestQueueOptions = {}): TestQueue {
  return useFakeClock(
    queue,
    { kind: 'sqlite', url: 'sqlite::memory:', namespace: 'default', migrate: true, connection: {} },
    options,
  );
}

/** The same on any store. */
export function useFakeClock(queue: Queue, store: StoreSettings, options: TestQueueOptions): TestQueue {
  const core = coreOrRefusal(queue, 'useTestQueue');
  const checks = { context: anything, rethrow: flag, now: date, concurrency: wholeNumber(1) };
  const { rethrow = true, concurrency = 1, ...checked } = checkOptions('useTestQueue', options, checks);
  let time = checked.now ?? Date.now();
  const payloads = new Map<string, string[]>();

  const restore = core.useStandIn({
    settings: { ...store, clock: { now: () => time } },
    context: 'context' in checked ? { value: checked.context } : undefined,
    onStored(jobs, results) {
      for (const [index, { envelope, payloadText }] of jobs.entries()) {
        if (results[index]?.duplicate) continue;
        if (!payloads.has(envelope.name)) payloads.set(envelope.name, []);
        payloads.get(envelope.name)?.push(payloadText);
      }
    },
  });
  let nextTickAt = Number.POSITIVE_INFINITY;
  const drain = (): Promise<void> =>
    inCleanContext(async () => {
      nextTickAt = await runSchedules(core);
      await runDueJobs(core, { rethrow, concurrency });
    });

  return {
    drain,
    async advance(span) {
      const target = time + duration(span, 'advance: the duration');
      for (await drain(); time < target; await drain()) {
        time = Math.max(time + 1, Math.min(target, nextTickAt, await nextDueAt(core)));
      }
      await inCleanContext(() => doChores(core));
    },
    dispatched: <Input>(job: Dispatchable<Input>) =>
      (payloads.get(blueprintOf(job, 'dispatched: the job').name) ?? []).map(
        (text) => core.config.codec.decode(text) as Input,
      ),
    now: () => new Date(time),
    restore,
  };
}

async function doChores(core: QueueCore): Promise<void> {
  for (const chore of choresOf(core)) await doIfDue(core, chore, async () => true);
}
