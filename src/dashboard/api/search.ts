import { setImmediate as nextTurn } from 'node:timers/promises';
import { matcherOf, rangeOf, type TimeRange } from '../../inspect/failed/filter.js';
import { JOB_STATES, type JobState, stateOf } from '../../inspect/job-info.js';
import { cursor, cursorOf, jobsMatching } from '../../inspect/list.js';
import { charactersOf, jobsInOrder } from '../../inspect/scan.js';
import { type Check, type Checked, oneOf } from '../../job/checks.js';
import { durationOrDate } from '../../job/duration.js';
import { isFinished, type JobRecord, openRecord } from '../../job/record.js';
import type { ListedState, Store } from '../../store/store.js';
import { FAILED_QUERY } from './failed.js';

// A search that no index serves reads this much for one request, and says where to go on.
const MOST_READ = 2000;
const MOST_CHARACTERS = 2 ** 22;

interface Place {
  state: JobState;
  behind: ReturnType<typeof cursor>;
}

// The state is part of it, because a job that has fallen due is waiting but stands among the scheduled.
export const place: Check<Place> = (value, subject) => {
  const [state, rest] = (value as string).split('.');
  return { behind: cursor(rest ?? value, subject), state: oneOf(JOB_STATES)(state, subject) };
};

export const SEARCH_QUERY = { ...FAILED_QUERY, state: oneOf(JOB_STATES) };
export type Search = Checked<typeof SEARCH_QUERY>;

export interface Found {
  jobs: JobRecord[];
  read: number;
  /** Where to go on, unless all has been read. */
  next: string | undefined;
}

/** Up to `limit` jobs, in the order of `queue.list`. Times are those at which a job is due, started or ended. */
export async function search(store: Store, query: Search, limit: number, after?: Place): Promise<Found> {
  const { state, since, until, ...filter } = query;
  const now = store.now();
  const [from, to] = [since, until].map((each) => (each ? durationOrDate(each, 'The time') : undefined));
  const range = rangeOf({ since: from, until: to }, now);
  // Unlike a failure, a due time may lie ahead.
  if (!to || 'at' in to) range.max = to ? to.at : Number.MAX_SAFE_INTEGER;
  const matches = matcherOf(filter, range);

  const found: Found = { jobs: [], read: 0, next: undefined };
  let [characters, last] = [0, ''];
  for await (const [listed, job] of candidates(store, query, range, after)) {
    const { stored } = job;
    const isMatch = (!state || stateOf(stored, now) === state) && matches(job);
    const isSpent = found.read === MOST_READ || characters > MOST_CHARACTERS;
    if (isSpent || found.jobs.length === limit) return { ...found, next: last };
    if (isMatch) found.jobs.push(job);
    found.read++;
    characters += charactersOf(stored);
    last = `${listed}.${cursorOf(stored)}`;
  }
  return found;
}

/** Every job that matches, a part at a time. */
export async function* searchAll(store: Store, query: Search): AsyncGenerator<JobRecord[]> {
  for (let after: Place | undefined; ; await nextTurn()) {
    const { jobs, next } = await search(store, query, MOST_READ, after);
    yield jobs;
    if (!next) return;
    after = place(next, 'The cursor');
  }
}

/** Only what an index can narrow down, so that every job that is read is counted. */
async function* candidates(
  store: Store,
  { state: wanted, queue, tag, batch, operationKey }: Search,
  range: TimeRange,
  after: Place | undefined,
): AsyncGenerator<[JobState, JobRecord]> {
  if (operationKey || batch || tag) {
    const label = operationKey ? { operationKey } : batch ? { batch } : { tag };
    for await (const job of jobsMatching(store, { ...label, after: after?.behind })) yield ['waiting', job];
    return;
  }
  for (const state of wanted ? [wanted] : JOB_STATES.slice(JOB_STATES.indexOf(after?.state ?? 'running'))) {
    const behind = after?.state === state ? after.behind : undefined;
    if (!isFinished(state)) {
      for await (const job of jobsMatching(store, { state, queue, after: behind })) yield [state, job];
      continue;
    }
    const scan = { state: state as ListedState, queues: queue ? [queue] : undefined, descending: true };
    // Kept jobs stand below the time 0.
    const bounds = { ...range, min: range.min || undefined };
    for await (const job of jobsInOrder(store, { ...scan, ...bounds, after: behind }))
      yield [state, openRecord(job)];
  }
}
