import { openRecord } from '../job/record.js';
import type { StoredJob } from '../store/store.js';
import type { JobsView } from './view.js';

export interface DebounceTicket {
  gate: string;
  wait: number;
  maxWait?: number | undefined;
}

interface Burst {
  firstAt: number;
  latestId: string;
}

/** When a new job of a burst is due, and the earlier job whose place it takes. `delayedTo` outranks `maxWait`. */
export function debounce(
  gates: JobsView,
  ticket: DebounceTicket,
  id: string,
  delayedTo: number,
): { dueAt: number; replaces: StoredJob | undefined } {
  const { now } = gates;
  const burst = gates.read<Burst>(ticket.gate);
  const latest = burst && gates.job(burst.latestId);
  const replaces = latest && isNotYetDue(latest, now) ? latest : undefined;
  const firstAt = burst && replaces ? Math.min(burst.firstAt, now) : now;
  const dueAt = Math.max(
    delayedTo,
    Math.min(now + ticket.wait, firstAt + (ticket.maxWait ?? Number.POSITIVE_INFINITY)),
  );
  gates.write(ticket.gate, { firstAt, latestId: id } satisfies Burst, dueAt);
  return { dueAt, replaces };
}

// A job that has fallen due is left to run, or a steady stream of dispatches could put it off for ever.
function isNotYetDue(job: StoredJob, now: number): boolean {
  // An ordered job may be parked, or woken, before its time.
  const isQueued = job.state === 'scheduled' || job.state === 'parked' || job.state === 'waiting';
  if (!isQueued || job.at <= now) return false;
  const { envelope, ledger } = openRecord(job);
  return (ledger.restartedWait?.dueAt ?? job.at) === envelope.dueAt;
}
