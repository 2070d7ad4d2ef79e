import { countMember } from '../gates/batch.js';
import { startChain } from '../gates/chain.js';
import { type DebounceTicket, debounce } from '../gates/debounce.js';
import { fairRank } from '../gates/fairness.js';
import { followMove } from '../gates/follow-move.js';
import { takeNumber } from '../gates/order.js';
import { takeUnique, uniqueHolder } from '../gates/unique.js';
import { timeOf } from '../job/duration.js';
import type { Ledger } from '../job/ledger.js';
import { ledgerText } from '../job/ledger-text.js';
import type { Outgoing } from '../job/outgoing.js';
import { bodyOf, type Envelope, type JobRecord, openRecord } from '../job/record.js';
import { finish, rankOf, type Transition } from '../job/transition.js';
import type { NewJob } from '../store/store.js';
import type { Draft } from './draft.js';
import { labelsOf } from './labels.js';

// Every job enters the store through `addJob` and changes through `moveJob`, so that its gates follow it.

export interface Dispatched<Result = unknown> {
  id: string;
  /** True if nothing was stored, because the id is known or a unique job holds the key. `id` is then that job's. */
  duplicate: boolean;
  /** Exists only for the compiler. */
  readonly types?: { result: Result };
}

/** An outcome and all that is stored with it. Plain data, so that a supervisor can deliver it. */
export interface Settlement {
  job: JobRecord;
  transition: Transition;
  followUps?: readonly Outgoing[] | undefined;
}

export function addJob(draft: Draft, job: Outgoing): Dispatched {
  const { id, chain } = job;
  if (chain) return { id, duplicate: !startChain(draft, id, chain) };
  if (job.isFresh && draft.isKnown(id)) return { id, duplicate: false };

  const { unique, batch } = job.envelope;
  const earlier = draft.isKnown(id) ? id : unique && uniqueHolder(draft, unique, id);
  if (batch !== undefined) countMember(draft, batch, earlier !== undefined);
  if (earlier !== undefined) return { id: earlier, duplicate: true };
  if (unique) takeUnique(draft, unique, id);
  draft.insert(newJobOf(draft, job), job.isFresh);
  return { id, duplicate: false };
}

function newJobOf(draft: Draft, job: Outgoing): NewJob {
  const { id, queue } = job;
  const { now } = draft;
  let dueAt = job.delay ? Math.max(timeOf(job.delay, now), now) : now;
  if (job.debounce) dueAt = replaceEarlier(draft, job.debounce, id, dueAt);
  const envelope: Envelope = Object.assign({ name: '', dispatchedAt: job.sentAt ?? now }, job.envelope);
  if (dueAt > now) envelope.dueAt = dueAt;
  // A delay that ran out in a transport is not time spent waiting.
  else if (job.delay && job.sentAt) envelope.dueAt = Math.max(timeOf(job.delay, now), job.sentAt);
  if (dueAt > now && !job.sentAt && !(job.delay && 'at' in job.delay)) envelope.isRelative = true;
  if (job.deadline) envelope.deadline = { at: timeOf(job.deadline.when, now), level: job.deadline.level };

  const { tenant, order, priority } = envelope;
  const turn = order === undefined ? undefined : takeNumber(draft, order);
  return {
    id,
    queue,
    state: turn?.lot ? 'parked' : dueAt > now ? 'scheduled' : 'waiting',
    rank:
      tenant === undefined
        ? rankOf(envelope, dueAt)
        : fairRank(draft, tenant, { id, queue, priority, dueAt }),
    at: dueAt,
    holder: turn?.lot ?? '',
    ledger: turn ? JSON.stringify({ orderNumber: turn.number } satisfies Ledger) : '',
    body: bodyOf(envelope, job.payloadText),
    labels: labelsOf(envelope),
    rememberUntil: now + job.rememberFor,
  };
}

/** Gives when the new job is due. The earlier one is deleted, and so keeps a record of where it went. */
function replaceEarlier(draft: Draft, ticket: DebounceTicket, id: string, delayedTo: number): number {
  const { dueAt, replaces } = debounce(draft, ticket, id, delayedTo);
  const earlier = replaces && openRecord(replaces);
  if (earlier)
    moveJob(draft, earlier, finish(earlier, 'deleted', { ...earlier.ledger, replacedBy: id }, draft.now));
  return dueAt;
}

/** False, with nothing changed, if the job has moved on since it was read or claimed. */
export function moveJob(draft: Draft, job: JobRecord, transition: Transition): boolean {
  const { stored } = job;
  if (!draft.canMove(stored)) return false;
  const {
    state,
    at,
    rank,
    holder = '',
    queue = stored.queue,
    body,
    ledger,
  } = followMove(draft, job, transition);
  draft.move({ job: stored, queue, state, rank, at, holder, ledger: ledgerText(ledger), body });
  return true;
}

/** Gives what became of the follow-ups, or nothing if the job has moved on and none of it applies. */
export function settle(
  draft: Draft,
  { job, transition, followUps = [] }: Settlement,
): Dispatched[] | undefined {
  if (!draft.canMove(job.stored)) return undefined;
  // New members come before the move, or the batch could finish without them. Other follow-ups come after
  // it, so that a unique job has given back the key that its successor needs.
  const members = followUps.map((each) =>
    each.envelope.batch === undefined ? undefined : addJob(draft, each),
  );
  moveJob(draft, job, transition);
  return followUps.map((each, index) => members[index] ?? addJob(draft, each));
}

/** The job as it is stored once `moveJob` has applied. */
export function moved(job: JobRecord, { state, at, rank, holder = '', ledger }: Transition): JobRecord {
  const revision = job.stored.revision + 1;
  const stored = { ...job.stored, state, at, rank, holder, revision, ledger: ledgerText(ledger) };
  return { stored, envelope: job.envelope, ledger };
}
