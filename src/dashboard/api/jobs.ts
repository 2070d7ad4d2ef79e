import { isCleared } from '../../inspect/clear.js';
import { rangeOf } from '../../inspect/failed/filter.js';
import { type JobState, recordOf, stateOf } from '../../inspect/job-info.js';
import { oneOf, required } from '../../job/checks.js';
import { durationOrDate } from '../../job/duration.js';
import { lastAttempt, lastError } from '../../job/ledger.js';
import { jobId } from '../../job/options.js';
import type { JobRecord } from '../../job/record.js';
import { cancelUnclaimed } from '../../queue/steer.js';
import type { Progress } from '../progress.js';
import type { Site } from '../site.js';
import { checkQuery, type Query, time, yesOrNo } from './query.js';
import { type Found, place, SEARCH_QUERY, search, searchAll } from './search.js';

const PAGE = 50;
const LONGEST_ERROR = 200;

/** No payload, result or progress is ever in a list. */
export interface JobRow {
  id: string;
  name: string;
  queue: string;
  state: JobState;
  /** When it is due, started or ended. */
  at: number;
  attempts: number;
  operationKey: string | undefined;
  tags: string[];
  error: string | undefined;
}

export interface JobList extends Omit<Found, 'jobs'> {
  jobs: JobRow[];
  /** The search stopped before it had a full page. */
  isCutShort: boolean;
}

export async function jobList(site: Site, query: Query): Promise<JobList> {
  const { id, after, ...filter } = checkQuery(query, { ...SEARCH_QUERY, id: jobId, after: place });
  const store = await site.core.store();
  const { jobs, read, next } = await (id ? withId(site, id) : search(store, filter, PAGE, after));
  const isCutShort = next !== undefined && jobs.length < PAGE;
  return { jobs: jobs.map((job) => rowOf(job, store.now())), read, next, isCutShort };
}

async function withId(site: Site, id: string): Promise<Found> {
  const job = await recordOf(site.core, id);
  return { jobs: job ? [job] : [], read: 1, next: undefined };
}

function rowOf({ stored, envelope, ledger }: JobRecord, now: number): JobRow {
  const state = stateOf(stored, now);
  const error = state === 'completed' ? undefined : lastError(ledger);
  return {
    id: stored.id,
    name: envelope.name,
    queue: stored.queue,
    state,
    at: stored.at,
    attempts: (lastAttempt(ledger)?.number ?? 0) + Number(state === 'running' && !ledger.undecided),
    operationKey: envelope.operationKey,
    tags: envelope.tags ?? [],
    error: error && `${error.name}: ${error.message}`.slice(0, LONGEST_ERROR),
  };
}

export interface CancelResult {
  cancelled: number;
  /** Jobs that were dispatched later were left alone. */
  asOf: Date;
}

/** After a preview, `asOf` keeps it to the jobs that had been dispatched, and had fallen due or started, by then. */
export async function cancelMatching(site: Site, query: Query, progress: Progress): Promise<CancelResult> {
  const state = oneOf(['scheduled', 'waiting', 'running']);
  const { dryRun, asOf, ...filter } = checkQuery(query, {
    ...SEARCH_QUERY,
    state,
    dryRun: yesOrNo,
    asOf: time,
  });
  required(filter.state, 'The query: state', 'state=waiting');
  const store = await site.core.store();
  const { max } = rangeOf({ until: asOf ? durationOrDate(asOf, 'The query: asOf') : undefined }, store.now());

  let cancelled = 0;
  for await (const found of searchAll(store, filter)) {
    const jobs = found
      .filter((job) => isCleared(job, max))
      .map((job) => job.stored)
      .filter(({ at }) => filter.state === 'scheduled' || at <= max);
    if (dryRun) cancelled += jobs.length;
    else if (filter.state !== 'running') cancelled += await cancelUnclaimed(site.core, jobs);
    else for (const { id } of jobs) cancelled += Number(await site.queue.cancel(id));
    progress(cancelled, dryRun);
  }
  return { cancelled, asOf: new Date(max) };
}
