import { addedAlike, bytesOf, endedAlike } from '../../alike.js';
import {
  type Commit,
  type CommitResult,
  type Exchange,
  type GateWrite,
  type Move,
  type NewJob,
  type Placement,
  positionOf,
  type StoredJob,
} from '../../store.js';
import type { SqlValue } from '../connection.js';
import { SEPARATOR as S } from './plpgsql.js';

// Writes the parameters of the routines, and reads their replies. The routines name the fields of each list.

/** The values for `COMMIT`. */
export function encodeCommit({ gates, moves, inserts, wakes }: Commit): SqlValue[] {
  // Locks are taken in one order, so that two commits do not deadlock.
  const sortedGates = gates.toSorted((one, other) => (one.key < other.key ? -1 : 1));
  return [
    list(sortedGates, gateWrite),
    ...encodeMoves(moves),
    ...encodeInserts(inserts),
    list(wakes, ({ lot, count }) => lot + S + count),
  ];
}

function encodeMoves(moves: readonly Move[]): SqlValue[] {
  if (moves.length === 0) return [null, null, null, null, null, null, null];
  const handles = `{${moves.map((move) => move.job.handle).join()}}`;
  const first = endedAlike(moves);
  if (first) {
    const shared = first.job.holder + S + first.job.revision + S + first.state + S + first.queue;
    const each = list(
      moves,
      (move) =>
        move.job.handle + S + bytesOf(move, move.job.body) + S + move.rank + S + move.at + S + move.ledger,
    );
    return [handles, shared + S + each, null, null, null, null, null];
  }
  const moved = moves.map((move) => move.job).sort((one, other) => Number(one.handle) - Number(other.handle));
  return [
    handles,
    null,
    moved.map((job) => `${job.handle} ${job.state} ${job.holder} ${job.revision}`).join(' '),
    String(moved.every((job) => job.state === 'running')),
    list(moves, (move) => isKept(move) && revised(move) + S + place(move, move.body ?? move.job.body)),
    list(moves, (move) => !isKept(move) && revised(move) + S + move.rank + S + move.at),
    list(moves, (move) => isKept(move) && move.body !== undefined && move.job.handle + S + move.body),
  ];
}

function encodeInserts(inserts: readonly NewJob[]): SqlValue[] {
  const first = addedAlike(inserts);
  if (first) {
    const shared = first.queue + S + first.rank + S + first.at + S + first.rememberUntil;
    return [shared + S + list(inserts, (job) => job.id + S + job.body), null, null];
  }
  return [
    null,
    list(inserts, (job) => job.id + S + job.rememberUntil + S + job.body + S + place(job, job.body)),
    list(inserts, ({ id, labels }) => list(labels, (label) => id + S + label)),
  ];
}

/** The values for `EXCHANGE`. */
export function encodeExchange(exchange: Exchange, givenTime: number | null): SqlValue[] {
  const { worker, lane, number, guard, limit } = exchange;
  const wants = list(exchange.wants, (want) => want.queue + S + want.limit) ?? '';
  return [
    ...encodeCommit(exchange),
    worker,
    lane,
    number,
    guard.key,
    guard.expected,
    wants,
    limit,
    givenTime,
  ];
}

export function decodeCommit(reply: string): { result: CommitResult; time: number } {
  const [result, time] = reply.split(S);
  return { result: result as CommitResult, time: Number(time) };
}

export interface ExchangeReply {
  result: CommitResult | 'retired';
  time: number;
  nextDueAt: number | null;
  /** In the order in which they were taken. One with an empty id has yet to be read: it is large, or this is a repeat. */
  jobs: StoredJob[];
}

export function decodeExchange(reply: string, holder: string): ExchangeReply {
  const fields = reply.split(S);
  let index = 0;
  const next = (): string => fields[index++] as string;
  const [result, time, nextDueAt] = [next(), Number(next()), next()];
  const claims: { want: number; job: StoredJob }[] = [];
  while (index < fields.length) {
    const want = Number(next());
    const handle = Number(next());
    const job: StoredJob = {
      queue: next(),
      state: 'running',
      rank: Number(next()),
      at: time,
      holder,
      revision: Number(next()),
      id: next(),
      ledger: next(),
      body: next(),
      handle,
    };
    claims.push({ want, job });
  }
  // Sorting costs less here than on the server, and they mostly come in order.
  claims.sort(
    (one, other) =>
      one.want - other.want ||
      one.job.rank - other.job.rank ||
      (one.job.handle as number) - (other.job.handle as number),
  );
  return {
    result: result as ExchangeReply['result'],
    time,
    nextDueAt: nextDueAt ? Number(nextDueAt) : null,
    jobs: claims.map((claim) => claim.job),
  };
}

/** Null if no item gave a record. */
function list<T>(items: readonly T[], recordOf: (item: T) => string | false | null): string | null {
  let text: string | null = null;
  for (const item of items) {
    const record = recordOf(item);
    if (record) text = text === null ? record : text + S + record;
  }
  return text;
}

function gateWrite({ key, expected, next }: GateWrite): string {
  const write =
    typeof next === 'object' ? ['set', next.version, next.state, next.expiresAt] : [next, '', '', ''];
  return [key, expected, ...write].join(S);
}

function isKept(move: Move): boolean {
  return move.state !== 'forgotten';
}

function revised({ job }: Move): string {
  return job.handle + S + (job.revision + 1);
}

function place(placement: Placement, body: string): string {
  const { state, queue, rank, at, holder, ledger } = placement;
  const bytes = bytesOf(placement, body);
  return (
    bytes + S + state + S + queue + S + positionOf(placement) + S + rank + S + at + S + holder + S + ledger
  );
}
