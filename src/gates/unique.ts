import { isAhead } from '../store/ahead.js';
import type { EndState, UniqueTicket } from '../job/record.js';
import type { ChainPlace } from './chain.js';
import { type GateView, keyFor } from './view.js';

interface UniqueKey {
  /** The job that holds the key, if one does. */
  id?: string | undefined;
  /** Both are set for a key that is held for a time. */
  takenAt?: number | undefined;
  expiresAt?: number | undefined;
  /** When `takenAt` was first found to lie ahead. */
  foundAheadAt?: number | undefined;
  /** How it ended, where time alone frees the key. */
  ended?: EndState | undefined;
  /** Links of chains that were duplicates, each waiting for the job that did its work. */
  followers?: { of: string; place: ChainPlace }[] | undefined;
}

export function uniqueGate(jobName: string, key: string): string {
  return keyFor('unique', jobName, key);
}

/** The id of another job that holds the key. */
export function uniqueHolder(gates: GateView, ticket: UniqueTicket, id: string): string | undefined {
  const key = gates.read<UniqueKey>(ticket.gate);
  return key && key.id !== id && heldUntil(gates, ticket, key) > gates.now ? key.id : undefined;
}

// A key that was taken while the clock was ahead is of any age, so its time begins again. Its own times stay, in
// case the step back is the error.
function heldUntil(gates: GateView, ticket: UniqueTicket, key: UniqueKey): number {
  const { takenAt, expiresAt = Number.POSITIVE_INFINITY, foundAheadAt = gates.now } = key;
  if (!isAhead(takenAt, gates.now)) return expiresAt;
  if (key.foundAheadAt === undefined) save(gates, ticket, { ...key, foundAheadAt });
  return foundAheadAt + expiresAt - takenAt;
}

export function takeUnique(gates: GateView, ticket: UniqueTicket, id: string): void {
  const times = ticket.for === undefined ? {} : { takenAt: gates.now, expiresAt: gates.now + ticket.for };
  save(gates, ticket, { id, ...times, followers: gates.read<UniqueKey>(ticket.gate)?.followers });
}

/** Only its holder gives a key back: by the time a job retries or ends, the key may be another's. */
export function releaseUnique(gates: GateView, ticket: UniqueTicket, id: string): void {
  const key = gates.read<UniqueKey>(ticket.gate);
  if (key?.id === id) save(gates, ticket, { followers: key.followers });
}

/** Gives the chains that wait for this job. Those of a failed job wait on, for its replay. */
export function endUnique(gates: GateView, ticket: UniqueTicket, id: string, ended: EndState): ChainPlace[] {
  const key = gates.read<UniqueKey>(ticket.gate);
  const own = key?.followers?.filter((follower) => follower.of === id) ?? [];
  if (!key || (key.id !== id && own.length === 0)) return [];
  const followers =
    ended === 'failed' ? key.followers : key.followers?.filter((follower) => follower.of !== id);
  const holding = key.id !== id ? key : ticket.until ? {} : { ...key, ended };
  save(gates, ticket, { ...holding, followers });
  return own.map((follower) => follower.place);
}

/** Has a chain wait for the holder of the key. Gives how the holder ended, if it has. */
export function followHolder(gates: GateView, ticket: UniqueTicket, place: ChainPlace): EndState | undefined {
  const key = gates.read<UniqueKey>(ticket.gate) as UniqueKey;
  if (key.ended === undefined || key.ended === 'failed') {
    save(gates, ticket, { ...key, followers: [...(key.followers ?? []), { of: key.id as string, place }] });
  }
  return key.ended;
}

function save(gates: GateView, { gate }: UniqueTicket, key: UniqueKey): void {
  if (key.followers?.length) gates.write(gate, key);
  else if (key.id === undefined) gates.remove(gate);
  else gates.write(gate, { ...key, followers: undefined }, key.expiresAt);
}
