import { isAhead } from '../store/ahead.js';
import { lastAttempt } from './ledger.js';
import type { JobRecord } from './record.js';
import { putBack, runAt, type Transition } from './transition.js';

/**
 * For a scheduled job whose wait began while the clock was ahead: when that was, and the same wait from now.
 * A delay, a release and a snooze stay as they are, because the user may have named a Date.
 */
export function restartWait(
  job: JobRecord,
  now: number,
): { since: number; transition: Transition } | undefined {
  const { stored, ledger } = job;
  if (ledger.waiting) {
    // To ask a limit early does no harm, so a job with no `since` asks once more.
    const { since = now } = ledger.waiting;
    const asksAgain = isAhead(since, now) || ledger.waiting.since === undefined;
    return asksAgain ? { since, transition: putBack(job, ledger, now) } : undefined;
  }
  const since = ledger.unknownSince ?? backoffOrReplayAt(job);
  if (!isAhead(since, now)) return undefined;
  const dueAt = ledger.unknownSince === undefined ? now + stored.at - since : now;
  // A wait that outlasts the step stays. So a job that is due before `since` is one that has been moved already.
  return now <= dueAt && dueAt < since ? { since, transition: runAt(job, dueAt, ledger, now) } : undefined;
}

function backoffOrReplayAt({ ledger }: JobRecord): number | undefined {
  const last = lastAttempt(ledger);
  const replay = ledger.replays?.at(-1);
  if (replay?.afterAttempt === (last?.number ?? 0)) return replay.at;
  return last?.outcome === 'released' || last?.outcome === 'snoozed' ? undefined : last?.endedAt;
}
