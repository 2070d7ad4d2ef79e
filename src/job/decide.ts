import { delayAfter } from './backoff.js';
import { timeOf, type When } from './duration.js';
import { type AttemptRecord, type Cause, type Ledger, lastAttempt, withAttempt } from './ledger.js';
import { deadlineOf, type JobRecord } from './record.js';
import { type Rules, triesBeside } from './rules.js';
import { reviveError } from './stored-error.js';
import { fail, finish, putBack, runAt, type Transition } from './transition.js';

/** How an attempt ended. */
export interface Ending {
  attempt: AttemptRecord;
  /** The value itself, for `failWhen` and a `backoff` function. */
  thrown?: unknown;
  /** For a release or a snooze. */
  delay?: When | undefined;
  /** Fails the job for this cause, whatever budget is left. */
  cause?: Cause | undefined;
}

/** Turns the end of an attempt into the job's next state. It throws only what a user's rule function throws. */
export function decide(
  job: JobRecord,
  rules: Rules,
  ending: Ending,
  random: () => number = Math.random,
): Transition {
  return judge(job, withAttempt(job.ledger, ending.attempt), rules, ending, ending.attempt.endedAt, random);
}

/** The same for an attempt that a supervisor or a reaper has recorded. Its backoff runs from when it ended. */
export function decideRecorded(job: JobRecord, rules: Rules, now: number): Transition {
  const attempt = lastAttempt(job.ledger) as AttemptRecord;
  const ending = { attempt, thrown: attempt.error && reviveError(attempt.error) };
  return judge(job, { ...job.ledger, undecided: undefined }, rules, ending, now, Math.random);
}

function judge(
  job: JobRecord,
  ledger: Ledger,
  rules: Rules,
  ending: Ending,
  now: number,
  random: () => number,
): Transition {
  const { outcome, endedAt } = ending.attempt;
  if (outcome === 'completed' || outcome === 'deleted' || outcome === 'cancelled') {
    return finish(job, outcome, ledger, now);
  }
  const cause = ending.cause ?? limitReached(job, ledger, rules, ending);
  if (cause) return fail(job, cause, ledger, now);
  if (outcome === 'interrupted') return putBack(job, ledger, now);

  const delay = ending.delay ?? {
    after: delayAfter(rules.backoff, ledger.tries ?? 1, ending.thrown, random),
  };
  const next = runAt(job, Math.max(timeOf(delay, endedAt), endedAt), ledger, now);
  if (ending.delay && 'after' in delay && delay.after > 0) next.ledger.isRelative = true;
  return next;
}

// As in Laravel, a release or a crash on the last try is not final here: `admit` ends the job when it is next due.
function limitReached(
  job: JobRecord,
  ledger: Ledger,
  rules: Rules,
  { attempt, thrown }: Ending,
): Cause | undefined {
  const deadline = deadlineOf(job);
  const tries = triesBeside(rules, deadline?.level);
  switch (attempt.outcome) {
    case 'failed':
      return 'manual';
    case 'interrupted':
      return tries === 1 ? 'interrupted' : undefined;
    case 'crashed':
    case 'lease_lost':
      return rules.maxCrashes > 0 && (ledger.crashes ?? 0) >= rules.maxCrashes ? 'crashes' : undefined;
    case 'timed_out':
      if (rules.failOnTimeout) return 'timeout';
      break;
    case 'threw':
      if (rules.failWhen?.(thrown)) return 'manual';
      break;
    default:
      return undefined;
  }
  if (deadline && attempt.endedAt >= deadline.at) return 'deadline';
  if (tries > 0 && (ledger.tries ?? 0) >= tries) return 'tries';
  return rules.maxExceptions !== null && (ledger.exceptions ?? 0) >= rules.maxExceptions
    ? 'exceptions'
    : undefined;
}
