import { batchLabel } from '../gates/batch.js';
import { type Check, type Checked, checkOptions, invalid, oneOf, wholeNumber } from '../job/checks.js';
import { queueName, shortText } from '../job/options.js';
import { isFinished, type JobRecord, openRecord } from '../job/record.js';
import type { QueueCore } from '../queue/core.js';
import { operationLabel, tagLabel } from '../queue/labels.js';
import type { ListSize, Store, StoredJob } from '../store/store.js';
import { JOB_STATES, type JobInfo, type JobState, stateOf, wholeInfoOf } from './job-info.js';
import { comparePlaces, jobsInOrder, jobsLabelled, type Place, placeOf } from './scan.js';

export interface ListOptions {
  state?: JobState;
  queue?: string;
  name?: string;
  tag?: string;
  /** The id of the batch that it is a member of. */
  batch?: string;
  operationKey?: string;
  /** Default: 50. */
  limit?: number;
  /** The `cursor` of the last job of the page before. */
  after?: string;
}

export interface ListedJob extends JobInfo {
  cursor: string;
}

interface Cursor extends Place {
  state: ListSize['state'];
}

export const DEFAULT_LIMIT = 50;

const STORED_STATES = [
  'running',
  'waiting',
  'parked',
  'scheduled',
  'failed',
  'completed',
  'deleted',
  'cancelled',
] as const;

export const cursor: Check<Cursor> = (value, subject) => {
  try {
    const [state, position, queue, handle] = JSON.parse(
      Buffer.from(value as string, 'base64url').toString(),
    ) as unknown[];
    return {
      state: oneOf(STORED_STATES)(state, subject),
      position: wholeNumber(Number.MIN_SAFE_INTEGER)(position, subject),
      queue: queueName(queue, subject),
      handle: typeof handle === 'number' ? handle : shortText(handle, subject),
    };
  } catch {
    throw invalid(
      subject,
      value,
      'which is no cursor. Pass the "cursor" of the last job of the page before.',
    );
  }
};

export function cursorOf(job: StoredJob): string {
  const { position, queue, handle } = placeOf(job);
  return Buffer.from(JSON.stringify([job.state, position, queue, handle])).toString('base64url');
}

export const LIST_CHECKS = {
  state: oneOf(JOB_STATES),
  queue: queueName,
  name: shortText,
  tag: shortText,
  batch: shortText,
  operationKey: shortText,
  limit: wholeNumber(1),
  after: cursor,
};
export type ListFilter = Checked<typeof LIST_CHECKS>;

/** State by state: jobs that have not ended in the order in which they will run, and the others newest first. */
export async function listJobs(core: QueueCore, options: ListOptions = {}): Promise<ListedJob[]> {
  const jobs: ListedJob[] = [];
  for await (const job of eachListed(core, checkOptions('list', options, LIST_CHECKS))) jobs.push(job);
  return jobs;
}

export async function* eachListed(core: QueueCore, filter: ListFilter): AsyncGenerator<ListedJob> {
  let left = filter.limit ?? DEFAULT_LIMIT;
  // The states are read one after another, so a job that moves on meanwhile is met again.
  const unfinished = new Set<string>();
  for await (const job of jobsMatching(await core.store(), filter)) {
    if (unfinished.has(job.stored.id)) continue;
    if (!isFinished(job.stored.state)) unfinished.add(job.stored.id);
    yield { ...(await wholeInfoOf(core, job)), cursor: cursorOf(job.stored) };
    if (--left === 0) return;
  }
}

export async function* jobsMatching(store: Store, filter: ListFilter): AsyncGenerator<JobRecord> {
  const now = store.now();
  for await (const stored of candidates(store, filter, now)) {
    if (filter.state && stateOf(stored, now) !== filter.state) continue;
    if (filter.queue && stored.queue !== filter.queue) continue;
    const job = openRecord(stored);
    if (filter.name && job.envelope.name !== filter.name) continue;
    if (filter.batch && job.envelope.batch !== filter.batch) continue;
    if (!filter.tag || job.envelope.tags?.includes(filter.tag)) yield job;
  }
}

async function* candidates(store: Store, filter: ListFilter, now: number): AsyncGenerator<StoredJob> {
  const { state: wanted, queue, tag, batch, operationKey, after } = filter;
  const label = operationKey
    ? operationLabel(operationKey)
    : batch
      ? batchLabel(batch)
      : tag && tagLabel(tag);
  if (label) return yield* jobsLabelled(store, label, after?.handle);

  for (const state of STORED_STATES.slice(after ? STORED_STATES.indexOf(after.state) : 0)) {
    const holdsWaiting = state === 'parked' || state === 'scheduled';
    if (wanted && wanted !== state && !(wanted === 'waiting' && holdsWaiting)) continue;
    const behind = after?.state === state ? after : undefined;
    if (state === 'running') {
      yield* runningInOrder(await store.running(), behind);
      continue;
    }
    const bounds =
      state !== 'scheduled' || !wanted ? {} : wanted === 'waiting' ? { max: now } : { min: now + 1 };
    const queues = queue ? [queue] : undefined;
    yield* jobsInOrder(store, { state, queues, descending: isFinished(state), after: behind, ...bounds });
  }
}

function runningInOrder(jobs: StoredJob[], after: Place | undefined): StoredJob[] {
  const rest = after ? jobs.filter((job) => comparePlaces(placeOf(job), after) > 0) : jobs;
  return rest.sort((one, other) => comparePlaces(placeOf(one), placeOf(other)));
}
