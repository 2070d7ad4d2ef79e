import { settleEffect } from '../effects/settle.js';
import { Batches } from '../inspect/batches.js';
import { Chains } from '../inspect/chains.js';
import { FailedJobs } from '../inspect/failed/failed-jobs.js';
import { getJob } from '../inspect/job-info.js';
import { listJobs } from '../inspect/list.js';
import { statsOf } from '../inspect/stats.js';
import { explain } from '../inspect/why/why.js';
import { checkOptions } from '../job/checks.js';
import type { RegisteredContext } from '../job/context.js';
import { duration } from '../job/duration.js';
import { jobId, shortText } from '../job/options.js';
import { workInProcess } from '../worker/in-process.js';
import { dispatchBatch, dispatchChain } from './compose.js';
import { checkConfig, type QueueOptions } from './config.js';
import { CORE, QueueCore } from './core.js';
import { dispatch, dispatchMany } from './dispatch.js';
import { fileCalling, projectRoot } from './project-root.js';
import type { Queue } from './queue.js';
import { runNow } from './run-now.js';
import { jobOfTick } from './schedules.js';
import { cancel, pause, resume } from './steer.js';
import { Waiters } from './waiters.js';

/**
 * Makes a queue. It connects on first use.
 *
 * ```ts
 * export default createQueue({ url: process.env.DOGGED_URL, jobs: [sendReceipt] });
 * ```
 */
export function createQueue<Context = RegisteredContext>(options: QueueOptions<Context> = {}): Queue {
  const caller = fileCalling(createQueue);
  const core = new QueueCore(checkConfig(options, () => projectRoot(caller)));
  const waiters = new Waiters(core);
  // A schedule's payload is refused now, and not at its first tick. An asynchronous schema's refusal is logged then.
  for (const schedule of core.config.schedules)
    Promise.resolve(jobOfTick(core.config, schedule)).catch(() => {});

  // The casts add only the types of the results, which the job's definition carries.
  const queue: Queue = {
    dispatch: ((job: unknown, payload: unknown, more?: object) =>
      dispatch(core, job, payload, more)) as Queue['dispatch'],
    dispatchMany: ((job, payloads, more) => dispatchMany(core, job, payloads, more)) as Queue['dispatchMany'],
    runNow: ((job: unknown, payload: unknown) => runNow(core, job, payload)) as Queue['runNow'],
    get: async (id) => getJob(core, jobId(id, 'get: the id')),
    list: (filter) => listJobs(core, filter),
    wait: (async (job, more = {}) => {
      const { timeout = 0 } = checkOptions('wait', more, { timeout: duration });
      return waiters.wait(jobId(typeof job === 'string' ? job : job?.id, 'wait: the id'), timeout);
    }) as Queue['wait'],
    why: async (idOrKey) => explain(core, shortText(idOrKey, 'why: the id or operation key')),
    stats: () => statsOf(core),
    failed: new FailedJobs(core),
    batches: new Batches(core),
    chains: new Chains(core),
    chain: (links, more) => dispatchChain(core, links, more),
    batch: (members, more) => dispatchBatch(core, members, more),
    cancel: async (id) => cancel(core, jobId(id, 'cancel: the id')),
    settleEffect: (id, options) => settleEffect(core, id, options),
    pause: async (name = core.defaultQueue) => pause(core, name),
    resume: async (name = core.defaultQueue) => resume(core, name),
    on: (event, listener) => core.events.on(event, listener),
    work: (more) => workInProcess(core, more),
    connect: async () => {
      await core.store();
    },
    close: () => core.close(),
  };
  return Object.defineProperty(queue, CORE, { value: core });
}
