import { isAhead } from '../store/ahead.js';
import type { GateView } from './view.js';

/** One attempt of one job. */
export interface Runner {
  id: string;
  attempt: number;
  worker: string;
}

/** A call that is in flight. It lasts no longer than its attempt. */
export interface Hold extends Runner {
  /** Only for `runNow`, which has no lease and renews this instead. */
  until?: number | undefined;
}

/** Calls that began and left no result, so that the effect may have happened. */
export interface Doubt {
  /** When the first of them began. */
  since: number;
  /** When the last of them was over on our side. The provider may have been at work on it for longer. */
  endedAt: number;
}

/** With no hold, no doubt and no `done`, the effect is known not to have happened. */
export interface EffectRecord {
  name: string;
  jobName: string;
  starts: number;
  firstStartedAt: number;
  lastStart: Runner & { at: number };
  hold?: Hold | undefined;
  doubt?: Doubt | undefined;
  /** `result` is encoded, and absent if it could not be. `isProven`: a person gave the result, but a call succeeded. */
  done?: { at: number; result?: string | undefined; wasLookedUp?: true | undefined; isProven?: true };
  /** What a person last said of it. While that is "it happened", the result is that person's. */
  settled?: { at: number; happened: boolean };
}

/** What to do about a doubt: repeat the call for so long, look it up and wait so long, or (with neither) stop. */
export interface Policy {
  repeatWithin?: number | undefined;
  lookupAfter?: number | undefined;
}

export interface Request {
  gate: string;
  name: string;
  jobName: string;
  /** It has a key of its own, so jobs of any name may share its record. */
  isShared: boolean;
  policy: Policy;
  hold: Hold;
  /** A hold whose attempt was found to have ended. */
  abandoned?: { hold: Hold; endedAt: number };
  /** A lookup that began at `askedAt`, after so many starts, found nothing. */
  notFound?: { starts: number; askedAt: number };
}

export type Answer =
  | { kind: 'call'; earlier: Doubt | undefined }
  | { kind: 'done' | 'held' | 'look_up' | 'uncertain' | 'foreign'; record: EffectRecord }
  | { kind: 'too_early'; until: number };

/** Records a start and answers `call` only if a call now cannot double the effect. */
export function requestEffect(gates: GateView, request: Request): Answer {
  const { gate, policy, notFound } = request;
  const stored = gates.read<EffectRecord>(gate);
  if (!stored) return start(gates, request, undefined, undefined);
  if (stored.jobName !== request.jobName && !request.isShared) return { kind: 'foreign', record: stored };
  if (stored.done) return { kind: 'done', record: stored };

  const record = withoutAbandonedHold(stored, request.abandoned);
  if (record !== stored) gates.write(gate, record);
  const { hold, doubt } = record;
  if (hold) return { kind: 'held', record };
  if (!doubt || mayRepeat(policy, doubt, gates.now)) return start(gates, request, record, doubt);
  if (policy.lookupAfter === undefined) return { kind: 'uncertain', record };
  if (notFound?.starts !== record.starts) return { kind: 'look_up', record };
  if (isAhead(doubt.endedAt, gates.now)) return { kind: 'uncertain', record };
  const until = doubt.endedAt + policy.lookupAfter;
  return notFound.askedAt < until ? { kind: 'too_early', until } : start(gates, request, record, undefined);
}

export function mayRepeat({ repeatWithin }: Policy, doubt: Doubt, now: number): boolean {
  // A call that began while the clock was ahead may be of any age.
  return repeatWithin !== undefined && !isAhead(doubt.since, now) && now < doubt.since + repeatWithin;
}

/**
 * A result is a fact, so it is taken from anyone, even an attempt that has lost its hold. The first one stays, and
 * replaces a person's.
 */
export function recordResult(
  gates: GateView,
  gate: string,
  found: Omit<NonNullable<EffectRecord['done']>, 'at'>,
): void {
  const record = gates.read<EffectRecord>(gate);
  if (!record || hasCallsResult(record)) return;
  const isPersons = record.settled?.happened;
  if (isPersons && found.result === undefined)
    return gates.write(gate, { ...record, done: { ...record.done, isProven: true } });
  const settled = isPersons ? undefined : record.settled;
  const done = { ...found, at: record.done?.at ?? gates.now };
  gates.write(gate, { ...record, hold: undefined, doubt: undefined, done, settled });
}

/** Ends a call that left no result. One that surely did nothing leaves the doubt as it was before. */
export function endCall(gates: GateView, gate: string, runner: Runner, mayHaveHappened: boolean): void {
  const record = gates.read<EffectRecord>(gate);
  if (!record || !isSameRunner(record.hold, runner)) return;
  gates.write(gate, mayHaveHappened ? inDoubt(record, gates.now) : { ...record, hold: undefined });
}

export function renewHold(gates: GateView, gate: string, hold: Hold): void {
  const record = gates.read<EffectRecord>(gate);
  if (record && isSameRunner(record.hold, hold)) gates.write(gate, { ...record, hold });
}

/** Whether its result came from a call or a lookup, and not from a person. */
export function hasCallsResult({ done, settled }: EffectRecord): boolean {
  return done?.result !== undefined && !settled?.happened;
}

/** Whether a person may have something to say of it, or to correct. */
export function isOpenToSettlement(record: EffectRecord): boolean {
  return (
    !hasCallsResult(record) && (record.hold ?? record.doubt ?? record.done ?? record.settled) !== undefined
  );
}

/** A hold whose attempt has ended leaves a doubt. */
export function withoutAbandonedHold(record: EffectRecord, abandoned: Request['abandoned']): EffectRecord {
  const { hold } = record;
  // A hold that was renewed since it was seen is not abandoned.
  const isAbandoned = abandoned && isSameRunner(hold, abandoned.hold) && hold?.until === abandoned.hold.until;
  return isAbandoned ? inDoubt(record, abandoned.endedAt) : record;
}

function start(
  gates: GateView,
  { gate, name, jobName, hold }: Request,
  record: EffectRecord | undefined,
  doubt: Doubt | undefined,
): Answer {
  const { now } = gates;
  const { id, attempt, worker } = hold;
  const starts = (record?.starts ?? 0) + 1;
  const lastStart = { id, attempt, worker, at: now };
  gates.write(gate, { name, jobName, firstStartedAt: now, ...record, starts, lastStart, hold, doubt });
  return { kind: 'call', earlier: doubt };
}

function inDoubt(record: EffectRecord, endedAt: number): EffectRecord {
  return {
    ...record,
    hold: undefined,
    doubt: { since: record.doubt?.since ?? record.lastStart.at, endedAt },
  };
}

function isSameRunner(one: Runner | undefined, other: Runner): boolean {
  return one?.id === other.id && one.attempt === other.attempt && one.worker === other.worker;
}
