import { type JobRecord, openRecord } from '../../job/record.js';
import { happenedBy, TOLERATED_STEP_MS } from '../../store/ahead.js';
import type { Store, StoredJob } from '../../store/store.js';
import { failureKeyOf } from '../preview.js';
import {
  charactersOf,
  comparePlaces,
  jobsInOrder,
  jobsLabelled,
  LARGEST_PAGE,
  PAGE_CHARACTERS,
  type Place,
  placeOf,
} from '../scan.js';
import { type Filter, labelsWanted, matcherOf, rangeOf, type TimeRange } from './filter.js';
import { readingAhead } from './overlap.js';

const IDS_A_READ = 32;
/** A label on more jobs than this is no short cut: they would all have to be read and sorted first. */
const MOST_LABELLED = 2000;

export interface Reading {
  /** Jobs that failed later are left out, and durations in the filter count back from it. */
  now: number;
  /** Leaves none out for being later, which it may seem to be after a small step back of the clock. */
  withLater?: boolean;
  newestFirst?: boolean;
  after?: Place | undefined;
  /** How many failed jobs the first page is chosen from. */
  firstPage?: number;
  /** Reads no more failed jobs than this. */
  scanLimit?: number | undefined;
}

export interface Page<Job = JobRecord> {
  /** Those that meet the filter. There may be none. */
  jobs: Job[];
  /** `scanLimit` is reached, and there are more. */
  isCutOff: boolean;
}

/** The failed jobs that meet a filter, by when they failed, in flat memory. Stubs are given as they are. */
export async function* failedPages(store: Store, filter: Filter, reading: Reading): AsyncGenerator<Page> {
  const whole = rangeOf(filter, reading.now, true);
  const past = rangeOf(filter, reading.now, reading.withLater);
  // Beyond the end of the reading lie the jobs that failed while the clock was ahead.
  const ahead = { min: Math.max(past.min, past.max + 1, reading.now + TOLERATED_STEP_MS), max: whole.max };
  const meetsFilter = matcherOf(filter, whole);
  const matches = (job: JobRecord): boolean =>
    meetsFilter(job) && happenedBy(job.stored.at, past.max, store.now());
  const { firstPage = LARGEST_PAGE, scanLimit = Number.POSITIVE_INFINITY } = reading;
  const pages = inPages(await candidates(store, filter, [past, ahead], reading), firstPage, scanLimit);
  for await (const { jobs, isCutOff } of readingAhead(pages)) {
    yield { jobs: jobs.map(openRecord).filter(matches), isCutOff };
  }
}

async function* inPages(
  source: AsyncIterable<StoredJob>,
  firstSize: number,
  most: number,
): AsyncGenerator<Page<StoredJob>> {
  let jobs: StoredJob[] = [];
  let [size, characters, read] = [Math.min(firstSize, LARGEST_PAGE), 0, 0];
  for await (const job of source) {
    if (read++ === most) return yield { jobs, isCutOff: true };
    characters += charactersOf(job);
    if (jobs.push(job) < size && characters < PAGE_CHARACTERS) continue;
    yield { jobs, isCutOff: false };
    [jobs, characters, size] = [[], 0, Math.min(size * 2, LARGEST_PAGE)];
  }
  if (jobs.length > 0) yield { jobs, isCutOff: false };
}

/**
 * For jobs that had moved on since they were read: those that still stand at the same failure, as they are now.
 * A worker has only moved their bodies to `failed.url`, so what was asked for them is still to be done.
 */
export async function stillFailed(store: Store, seen: readonly JobRecord[]): Promise<JobRecord[]> {
  const failures = new Map(seen.map((job) => [job.stored.id, failureKeyOf(job)]));
  const same: JobRecord[] = [];
  for await (const stored of failedAmong(store, [...failures.keys()])) {
    const job = openRecord(stored);
    if (failures.get(stored.id) === failureKeyOf(job)) same.push(job);
  }
  return same;
}

async function candidates(
  store: Store,
  filter: Filter,
  ranges: readonly TimeRange[],
  { newestFirst = false, after }: Reading,
): Promise<AsyncIterable<StoredJob>> {
  const [label] = labelsWanted(filter);
  const ids = filter.ids ?? (label && (await idsLabelled(store, label, newestFirst, after)));
  if (ids) return failedAmong(store, ids);
  const queues = filter.queue ? [filter.queue] : undefined;
  async function* inOrder(): AsyncGenerator<StoredJob> {
    for (const range of newestFirst ? ranges.toReversed() : ranges) {
      if (range.min > range.max) continue;
      yield* jobsInOrder(store, { state: 'failed', queues, descending: newestFirst, after, ...range });
    }
  }
  return inOrder();
}

async function* failedAmong(store: Store, ids: readonly string[]): AsyncGenerator<StoredJob> {
  for (let start = 0; start < ids.length; start += IDS_A_READ) {
    const some = ids.slice(start, start + IDS_A_READ);
    const found = (await store.get(some)).filter((job) => job.state === 'failed');
    yield* found.sort((one, other) => some.indexOf(one.id) - some.indexOf(other.id));
  }
}

/** In the order in which `jobsInOrder` would give them, so that one cursor serves both. */
async function idsLabelled(
  store: Store,
  label: string,
  newestFirst: boolean,
  after: Place | undefined,
): Promise<string[] | undefined> {
  const compare = (one: Place, other: Place): number => comparePlaces(one, other, newestFirst);
  const found: (Place & { id: string })[] = [];
  let read = 0;
  for await (const job of jobsLabelled(store, label)) {
    if (++read > MOST_LABELLED) return undefined;
    if (job.state === 'failed') found.push({ ...placeOf(job), id: job.id });
  }
  return found
    .filter((place) => !after || compare(place, after) > 0)
    .sort(compare)
    .map((place) => place.id);
}
