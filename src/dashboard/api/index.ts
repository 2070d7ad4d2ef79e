import { batches, cancelling, limits, schedules } from './composition.js';
import { settle } from './effects.js';
import { failedGroups, forget, replay } from './failed.js';
import { jobDetail } from './job.js';
import { cancelMatching, jobList } from './jobs.js';
import { overview } from './overview.js';
import { session, steering, workers } from './queues.js';
import { tail } from './tail.js';

// The page takes the types of its answers from these two tables.

export const READS = {
  session,
  overview,
  jobs: jobList,
  job: jobDetail,
  failed: failedGroups,
  workers,
  batches,
  schedules,
  limits,
  tail,
};

export const ACTIONS = {
  replay,
  forget,
  settle,
  cancel: cancelling((queue, id) => queue.cancel(id)),
  cancelBatch: cancelling((queue, id) => queue.batches.cancel(id)),
  cancelChain: cancelling((queue, id) => queue.chains.cancel(id)),
  cancelMatching,
  pause: steering('pause'),
  resume: steering('resume'),
};
