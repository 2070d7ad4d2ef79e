import type { EffectInfo } from '../../effects/records.js';
import { formatDuration } from '../../job/duration.js';
import { type AttemptRecord, lastAttempt, type Outcome } from '../../job/ledger.js';
import { isFinished, type JobRecord } from '../../job/record.js';
import { attemptsOf } from '../attempts.js';
import type { AttemptInfo } from '../job-info.js';
import type { TimelineEntry } from './explanation.js';
import { brief, utc, WHY_FAILED } from '../words.js';

/** The entries of one millisecond stay in the order of their job's story. */
export function oldestFirst<Entry extends TimelineEntry>(entries: Entry[]): Entry[] {
  return entries.sort((one, other) => one.at.getTime() - other.at.getTime());
}

export function storyOf(job: JobRecord): TimelineEntry[] {
  const { id } = job.stored;
  const replaysAfter = (from: number, before: number): TimelineEntry[] =>
    (job.ledger.replays ?? [])
      .filter(({ afterAttempt }) => afterAttempt >= from && afterAttempt < before)
      .map(({ at, cause }) => ({
        at: new Date(at),
        event: 'replayed',
        id,
        text: `replayed after it had failed (${cause})`,
      }));
  const attempts = attemptsOf(job);
  return [
    dispatchEntry(job),
    ...attempts.flatMap((attempt, index) => [
      ...replaysAfter(attempts[index - 1]?.number ?? 0, attempt.number),
      ...attemptEntries(id, attempt),
    ]),
    ...replaysAfter(attempts.at(-1)?.number ?? 0, Number.POSITIVE_INFINITY),
    ...endEntries(job, lastAttempt(job.ledger)),
  ];
}

function dispatchEntry({ stored: { id }, envelope }: JobRecord): TimelineEntry {
  const { name, dueAt, failure, dispatchedAt } = envelope;
  const text = failure
    ? `failed hook queued for ${failure.id}`
    : `"${name}" dispatched${dueAt === undefined ? '' : `, due at ${utc(dueAt)}`}`;
  return { at: new Date(dispatchedAt), event: 'dispatched', id, text };
}

function attemptEntries(
  id: string,
  { number, worker, startedAt, endedAt, outcome, error }: AttemptInfo,
): TimelineEntry[] {
  const own = { id, attempt: number, worker };
  const start: TimelineEntry = { at: startedAt, event: 'started', ...own, text: `attempt ${number} started` };
  if (!endedAt || !outcome) return [start];
  const took = formatDuration(endedAt.getTime() - startedAt.getTime());
  const text =
    outcome === 'lease_lost'
      ? `attempt ${number} lost its lease, and was recovered after ${took}`
      : `attempt ${number} ${outcome.replace('_', ' ')} after ${took}${error ? `: ${brief(error)}` : ''}`;
  return [start, { at: endedAt, event: outcome, ...own, text }];
}

/** The job's end, unless its last attempt has said it. */
function endEntries(
  { stored: { id, state, at }, ledger }: JobRecord,
  last: AttemptRecord | undefined,
): TimelineEntry[] {
  if (!isFinished(state) || (last?.outcome === state && last.endedAt === at)) return [];
  const text = ledger.cause ? `failed (${ledger.cause}: ${WHY_FAILED[ledger.cause]})` : state;
  return [{ at: new Date(at), event: state as Outcome, id, text }];
}

export function effectEntries({ name, jobId: id, attempt, worker, doneAt }: EffectInfo): TimelineEntry[] {
  return doneAt
    ? [{ at: doneAt, event: 'effect', id, attempt, worker, text: `effect "${name}" recorded as done` }]
    : [];
}
