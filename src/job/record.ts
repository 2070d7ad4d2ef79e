import type { ChainPlace } from '../gates/chain.js';
import type { StoredJob } from '../store/store.js';
import { type Cause, type Ledger, lastError } from './ledger.js';
import type { Level, RuleValues } from './rules.js';
import type { StoredError } from './stored-error.js';

export interface Deadline {
  at: number;
  level: Level;
}

/** The failure that a `failed` hook or an `onFailure` is queued for. */
export interface Failure {
  /** The job that failed. */
  id: string;
  cause: Cause;
  error: StoredError;
}

export interface UniqueTicket {
  gate: string;
  /** When the job gives the key back. If absent, only time does. */
  until?: 'ended' | 'started' | undefined;
  for?: number | undefined;
}

/** What is fixed at dispatch, beside the payload. */
export interface Envelope {
  name: string;
  dispatchedAt: number;
  /** When a delayed job was first due. */
  dueAt?: number;
  /** Its delay or debounce is a duration from `dispatchedAt`, and not a Date. */
  isRelative?: true;
  priority?: number;
  tags?: string[];
  operationKey?: string;
  /** The rules that the dispatch itself set. */
  rules?: Partial<RuleValues>;
  deadline?: Deadline;
  unique?: UniqueTicket;
  /** The gates of its `fairKey` and of its ordered key. */
  tenant?: string;
  order?: string;
  chain?: ChainPlace;
  /** The batch that it is a member of, and the batch that was the link before that one. */
  batch?: string;
  previousBatch?: string;
  /** The batch that it follows: as a callback, as the next link of a chain, or as that chain's `onFailure`. */
  callbackOf?: string;
  /** It is the `failed` hook of this failure. */
  failure?: Failure;
  /** It is the `onFailure` of a chain or a batch, and this is the failure of the link or the member. */
  failedPart?: Failure;
  /** The span that dispatched it, as a W3C traceparent. */
  trace?: string;
  /** SQS's id for the message that brought the job. */
  transportId?: string;
  /** It was deleted as it arrived from SQS, because this other job held its unique key. */
  duplicateOf?: string;
}

/** A stored job, opened. Plain data. */
export interface JobRecord {
  stored: StoredJob;
  envelope: Envelope;
  ledger: Ledger;
}

// A body is two lines, the envelope and the payload, so that one can be read without the other.
// Jobs of one write mostly have the same bare envelope, so the last one is kept with its line.
let lastBare = { name: '', dispatchedAt: Number.NaN, line: '\n' };

export function bodyOf(envelope: Envelope, payloadText: string): string {
  const { name, dispatchedAt } = envelope;
  if (!isBare(envelope)) return `${JSON.stringify(envelope)}\n${payloadText}`;
  if (name !== lastBare.name || dispatchedAt !== lastBare.dispatchedAt)
    lastBare = { name, dispatchedAt, line: JSON.stringify(envelope) };
  return `${lastBare.line}\n${payloadText}`;
}

function envelopeOf(body: string): Envelope {
  const line = body.slice(0, body.indexOf('\n'));
  if (line === lastBare.line) return { name: lastBare.name, dispatchedAt: lastBare.dispatchedAt };
  const envelope = JSON.parse(line) as Envelope;
  if (isBare(envelope)) lastBare = { name: envelope.name, dispatchedAt: envelope.dispatchedAt, line };
  return envelope;
}

function isBare(envelope: Envelope): boolean {
  return Object.keys(envelope).length === 2;
}

export function payloadTextOf({ body }: Pick<StoredJob, 'body'>): string {
  return body.slice(body.indexOf('\n') + 1);
}

/** Not for a forgotten job, which has no body. */
export function openRecord(stored: StoredJob): JobRecord {
  return {
    stored,
    envelope: envelopeOf(stored.body),
    ledger: stored.ledger === '' ? {} : (JSON.parse(stored.ledger) as Ledger),
  };
}

export function deadlineOf({
  envelope,
  ledger,
}: Pick<JobRecord, 'envelope' | 'ledger'>): Deadline | undefined {
  if (!envelope.deadline || ledger.deadlineAt === null) return undefined;
  return ledger.deadlineAt === undefined
    ? envelope.deadline
    : { ...envelope.deadline, at: ledger.deadlineAt };
}

export function failureOf(id: string, ledger: Ledger): Failure {
  const cause = ledger.cause as Cause;
  const error = lastError(ledger) ?? {
    name: 'JobFailedError',
    message: `The job failed with the cause "${cause}".`,
  };
  return { id, cause, error };
}

/** `forgotten`: it failed, and then someone gave it up. */
export type EndState = 'completed' | 'deleted' | 'cancelled' | 'failed' | 'forgotten';

export function isFinished(state: string): boolean {
  return state === 'completed' || state === 'failed' || state === 'deleted' || state === 'cancelled';
}
