import type { Outcome } from '../../job/ledger.js';
import type { GateView } from '../view.js';
import type { Hold, Ticket } from './kind.js';
import { KINDS, Limit } from './limit.js';

/** Where a job stands in line. It is in the job's ledger. */
export interface Waiting {
  gate: string;
  /** The earlier limits whose call it has not used yet. */
  awayFrom?: string[];
  /** When it joined the line. */
  since?: number;
}

export type Entry =
  | { holds: Hold[] }
  | { waiting: Waiting; lot: string }
  /** It is the job that comes back when time has made room. */
  | { waiting: Waiting; until: number };

export interface Applicant {
  queue: string;
  /** In the order of their gates. */
  tickets: readonly Ticket[];
  waiting: Waiting | undefined;
}

/** Takes from all of a job's limits, or from none and puts it in the line of the first that is full. */
export function enter(gates: GateView, { queue, tickets, waiting }: Applicant): Entry {
  const limits = tickets.map((ticket) => Limit.for(gates, ticket));
  const callers = waiting ? leaveLines(gates, limits, queue, waiting, 'called') : [];
  const full = limits.find((limit) => limit.room === 0);
  const entry = full ? wait(full, limits, callers, queue) : { holds: limits.map((limit) => limit.take()) };
  for (const limit of new Set([...limits, ...callers])) limit.save();
  return entry;
}

/** For a job that is cancelled, or fails, while it waits. Its turn passes to the next. */
export function withdraw(gates: GateView, queue: string, waiting: Waiting, wasParked: boolean): void {
  for (const limit of leaveLines(gates, [], queue, waiting, wasParked ? 'parked' : 'called')) limit.save();
}

/** `outcome` is undefined if the job goes back without having run. */
export function giveBack(gates: GateView, holds: readonly Hold[], outcome: Outcome | undefined): void {
  for (const hold of holds) {
    if (!KINDS[hold.kind].matters(hold, outcome)) continue;
    const limit = Limit.stored(gates, hold.gate) ?? Limit.for(gates, hold);
    limit.giveBack(hold, outcome);
    limit.save();
  }
}

function leaveLines(
  gates: GateView,
  open: readonly Limit[],
  queue: string,
  waiting: Waiting,
  standing: 'parked' | 'called',
): Limit[] {
  return [waiting.gate, ...(waiting.awayFrom ?? [])].flatMap((gate, index) => {
    const limit = open.find((each) => each.gate === gate) ?? Limit.stored(gates, gate);
    limit?.leave(queue, index === 0 ? standing : 'away');
    return limit ?? [];
  });
}

function wait(full: Limit, limits: readonly Limit[], callers: readonly Limit[], queue: string): Entry {
  const needs = limits.map((limit) => limit.gate.slice(-8)).join('');
  // If an earlier limit called it, it keeps that call, or the whole line would follow it here and back again.
  // Only earlier ones: two jobs could otherwise each keep the call that the other waits for.
  const kept = callers.filter((limit) => limit.gate < full.gate && limits.includes(limit));
  for (const limit of kept) limit.join(queue, 'away', needs);
  const waiting: Waiting =
    kept.length > 0 ? { gate: full.gate, awayFrom: kept.map((limit) => limit.gate) } : { gate: full.gate };

  const until = full.lineOf(queue)?.called ? undefined : full.opensAt;
  full.join(queue, until === undefined ? 'parked' : 'called', needs);
  return until === undefined ? { waiting, lot: full.lotOf(queue) } : { waiting, until };
}
