import { type CancelResult, cancelAll } from '../../inspect/clear.js';
import { type JobState, recordOf, stateOf } from '../../inspect/job-info.js';
import { oneOf, required } from '../../job/checks.js';
import { lastAttempt, lastError } from '../../job/ledger.js';
import { jobId } from '../../job/options.js';
import type { JobRecord } from '../../job/record.js';
import { previewToken, type WithToken } from '../previews.js';
import type { Progress } from '../progress.js';
import type { Site } from '../site.js';
import { checkQuery, type Query, yesOrNo } from './query.js';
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

export async function cancelMatching(
  { core, previews }: Site,
  query: Query,
  progress: Progress,
): Promise<WithToken<CancelResult>> {
  const { dryRun, preview, ...filter } = checkQuery(query, {
    ...SEARCH_QUERY,
    state: oneOf(['scheduled', 'waiting', 'running']),
    dryRun: yesOrNo,
    preview: previewToken,
  });
  required(filter.state, 'The query: state', 'state=waiting');
  const result = await cancelAll(core, searchAll(await core.store(), filter), {
    dryRun,
    preview: await previews.load(preview),
    onProgress: (cancelled) => progress(cancelled, dryRun),
  });
  return previews.keep(result);
}
