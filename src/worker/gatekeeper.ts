import { type Batch, batchGate, stopsMember } from '../gates/batch.js';
import { enter } from '../gates/limits/enter.js';
import { releaseUnique } from '../gates/unique.js';
import { isEncrypted } from '../job/codec.js';
import type { Ledger } from '../job/ledger.js';
import { type JobRecord, payloadTextOf } from '../job/record.js';
import { validate } from '../job/schema.js';
import { storeError } from '../job/stored-error.js';
import { fail, putBack, stay, type Transition } from '../job/transition.js';
import type { QueueCore } from '../queue/core.js';
import type { Draft } from '../queue/draft.js';
import type { KnownJob } from '../queue/registry.js';
import { cancellation } from '../queue/steer.js';
import { moved, moveJob, type Settlement } from '../queue/steps.js';
import { type JobTicket, limitsNeedPayload, ticketsOf } from '../queue/tickets.js';
import type { AttemptHost } from './attempt.js';
import { withHook } from './settlement.js';
import { withFields } from '../job/with-fields.js';

/** A grant that an outage has held up is not used: its job would start beside those of the next span. */
const GRANT_GOOD_FOR_MS = 1000;

/** A job that may start, or where it goes instead. Nothing if it has been put in line. */
export type Passage = { job: JobRecord; tickets: readonly JobTicket[] } | Settlement | undefined;

/** Whether a claimed job needs a word with the store before it starts. Most do not. */
export function needsGates({ envelope, ledger }: JobRecord, known: KnownJob): boolean {
  return (
    known.hasLimits ||
    ledger.waiting !== undefined ||
    ledger.pace !== undefined ||
    envelope.batch !== undefined ||
    envelope.unique?.until === 'started'
  );
}

/** The limits come from the worker's code, so a new or changed one reaches jobs that are already waiting. */
export async function passGates(host: AttemptHost, job: JobRecord, known: KnownJob): Promise<Passage> {
  let tickets: readonly JobTicket[];
  try {
    tickets = known.hasLimits ? await ticketsFor(host.core, job, known) : [];
  } catch (error) {
    return withHook(
      job,
      known,
      fail(job, 'invalid_payload', job.ledger, host.core.now(), storeError(error)),
      undefined,
    );
  }
  if (job.ledger.pace) tickets = [...tickets, { ticket: job.ledger.pace }];
  let grantedAt = 0;
  const passage = await host.commit((draft): Passage => {
    grantedAt = draft.now;
    const ending = stoppedByBatch(draft, job);
    if (ending || !draft.canMove(job.stored)) return ending;
    const passed = pass(draft, job, tickets);
    return passed && { job: passed, tickets };
  });
  const now = host.core.now();
  const isLate = now - grantedAt > GRANT_GOOD_FOR_MS && tickets.some(({ ticket }) => ticket.kind === 'rate');
  if (!isLate || !passage || 'transition' in passage) return passage;
  return { job: passage.job, transition: putBack(passage.job, passage.job.ledger, now) };
}

async function ticketsFor(
  { config }: QueueCore,
  { stored }: JobRecord,
  { blueprint }: KnownJob,
): Promise<JobTicket[]> {
  if (!limitsNeedPayload(blueprint)) return ticketsOf(blueprint, undefined, false);
  const text = payloadTextOf(stored);
  const payload = await validate(
    `${blueprint.subject}: payload`,
    blueprint.schema,
    config.codec.decode(text),
  );
  return ticketsOf(blueprint, payload, !isEncrypted(text));
}

function stoppedByBatch(draft: Draft, job: JobRecord): Settlement | undefined {
  const { envelope, ledger } = job;
  if (envelope.batch === undefined) return undefined;
  if (!stopsMember(draft.read<Batch>(batchGate(envelope.batch)), ledger.replays !== undefined))
    return undefined;
  return { job, transition: cancellation(job, ledger, draft.now) };
}

function pass(draft: Draft, claimed: JobRecord, tickets: readonly JobTicket[]): JobRecord | undefined {
  const { stored, envelope } = claimed;
  const { waiting, ...ledger } = claimed.ledger;
  const job = { stored, envelope, ledger };
  const entry = enter(draft, { queue: stored.queue, tickets: tickets.map((each) => each.ticket), waiting });
  if ('waiting' in entry) {
    const inLine = { ...entry.waiting, since: draft.now };
    const place = { rank: stored.rank, ledger: withFields<Ledger>(ledger, { waiting: inLine }) };
    if ('lot' in entry) moveJob(draft, job, { state: 'parked', holder: entry.lot, at: draft.now, ...place });
    else moveJob(draft, job, { state: 'scheduled', at: entry.until, ...place });
    return undefined;
  }
  if (envelope.unique?.until === 'started') releaseUnique(draft, envelope.unique, stored.id);

  const holding = entry.holds.length > 0 ? withFields<Ledger>(ledger, { holds: entry.holds }) : ledger;
  // A rate's grant is never given back, so a crash has nothing to learn of it from the ledger.
  if (!waiting && entry.holds.every((hold) => hold.kind === 'rate'))
    return { stored, envelope, ledger: holding };
  const transition: Transition = stay(job, holding);
  moveJob(draft, job, transition);
  return moved(job, transition);
}

/** The job with its holds marked for the breakers that do not count this error. */
export function withExcuses(
  core: QueueCore,
  job: JobRecord,
  tickets: readonly JobTicket[],
  thrown: unknown,
): JobRecord {
  const excusing = tickets.filter(({ counts }) => {
    try {
      return counts && !counts(thrown);
    } catch (error) {
      core.log.error(
        { id: job.stored.id, error: storeError(error) },
        "A breaker's `when` threw, so the failure counts.",
      );
      return false;
    }
  });
  const holds = job.ledger.holds?.map((hold) =>
    excusing.some(({ ticket }) => ticket.gate === hold.gate) ? { ...hold, isExcused: true as const } : hold,
  );
  return { ...job, ledger: { ...job.ledger, holds } };
}
