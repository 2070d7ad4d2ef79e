import { formatDuration } from '../../job/duration.js';
import type { AttemptRecord } from '../../job/ledger.js';
import type { JobRecord } from '../../job/record.js';
import { REPLAYS_KEPT } from '../../job/replay.js';
import { attemptsOf } from '../attempts.js';
import type { Repeating, Verdict } from './explanation.js';
import { brief, listed, times, utc, WHY_FAILED } from '../words.js';

const GUARD = 'Guard what must happen once with job.once or job.effect.';

const REPEATS: Record<Repeating, { what: string; advice: string }> = {
  threw: {
    what: 'threw, so the job was retried',
    advice: `What the handler did before the throw was done again. ${GUARD} If a retry cannot help, use failWhen.`,
  },
  timed_out: {
    what: 'timed out, so the job was retried',
    advice: `A call that was cut off may still have taken effect. Raise timeout if the job needs longer. ${GUARD}`,
  },
  released: {
    what: 'called job.release, which asks for another run',
    advice: 'A released job starts again from the top, so release it before it does any work.',
  },
  snoozed: {
    what: 'called job.snooze, which asks for another run',
    advice: 'A snoozed job starts again from the top, so keep its place with job.checkpoint.',
  },
  crashed: {
    what: 'crashed with the worker process, so the job was retried',
    advice: `Look in the worker's log for why it died: any job in the process may be the cause. ${GUARD}`,
  },
  interrupted: {
    what: 'had to be interrupted, so the job was started again',
    advice:
      'Its worker was told to stop, could not renew its lease, or was killed for another job. For deploys, ' +
      `raise --grace or save progress with job.checkpoint. ${GUARD}`,
  },
  lease_lost: {
    what: 'lost the lease, because the machine died, froze or was cut off, so the job was retried',
    advice: `Find out what happened to that machine. The lost attempt may have done all of its work. ${GUARD}`,
  },
};

/** The kept attempts whose own outcome, and not a replay, led to another run. */
function repeatedAttempts(job: JobRecord): AttemptRecord[] {
  const { attempts = [], replays = [] } = job.ledger;
  const last = runsOf(job);
  // Before the oldest replay that is kept, any attempt may have been followed by one that is not.
  const knownAfter = replays.length === REPLAYS_KEPT ? (replays[0]?.afterAttempt ?? 0) : 0;
  return attempts.filter(
    ({ number, outcome }) =>
      number < last &&
      number > knownAfter &&
      outcome in REPEATS &&
      !replays.some((replay) => replay.afterAttempt === number),
  );
}

export function runsOf(job: JobRecord): number {
  return attemptsOf(job).at(-1)?.number ?? 0;
}

/** `of` names the job where there are several. */
export function repeatVerdicts(job: JobRecord, of: string): Verdict[] {
  const repeated = repeatedAttempts(job);
  const outcomes = new Set(repeated.map((attempt) => attempt.outcome as Repeating));
  const verdicts = Array.from(outcomes, (about): Verdict => {
    const own = repeated.filter((attempt) => attempt.outcome === about);
    const which = `Attempt${own.length > 1 ? 's' : ''} ${listed(own.map((attempt) => attempt.number))}${of}`;
    const error = about === 'lease_lost' ? undefined : own.at(-1)?.error;
    const { what, advice } = REPEATS[about];
    return { about, text: `${which} ${what}${error ? ` (${brief(error)})` : ''}.`, advice };
  });
  return [...verdicts, ...replayVerdicts(job, of), ...gapVerdicts(job, of)];
}

function replayVerdicts({ ledger: { replays = [] } }: JobRecord, of: string): Verdict[] {
  const last = replays.at(-1);
  if (!last) return [];
  const count = `${times(replays.length)}${replays.length === REPLAYS_KEPT ? ' or more' : ''}`;
  const text =
    `The failure${of} was replayed by an operator ${count}, last at ${utc(last.at)}, ` +
    `after it had failed with the cause "${last.cause}" (${WHY_FAILED[last.cause]}).`;
  return [{ about: 'replayed', text, advice: `A replay runs the whole handler again. ${GUARD}` }];
}

function gapVerdicts({ ledger: { attempts = [] } }: JobRecord, of: string): Verdict[] {
  const index = attempts.findIndex((attempt, place) => attempt.number !== place + 1);
  const next = attempts[index];
  if (!next) return [];
  const which =
    next.number === index + 2 ? `attempt ${index + 1}` : `attempts ${index + 1} to ${next.number - 1}`;
  return [
    {
      about: 'unknown',
      text: `The record of ${which}${of} has been pruned: a long history keeps its two ends.`,
    },
  ];
}

/** One verdict for each job name that was dispatched more than once, apart from dispatches that were dropped. */
export function dispatchVerdicts(all: readonly JobRecord[]): Verdict[] {
  const jobs = all.filter(({ envelope, ledger }) => !envelope.duplicateOf && !ledger.replacedBy);
  return [...new Set(jobs.map((job) => job.envelope.name))].flatMap((name): Verdict[] => {
    const same = jobs.filter((job) => job.envelope.name === name);
    const [first, last] = [same[0], same.at(-1)] as [JobRecord, JobRecord];
    if (first === last) return [];
    const { operationKey, dispatchedAt } = first.envelope;
    const alike =
      operationKey === undefined ? 'the same payload' : `the operation key ${JSON.stringify(operationKey)}`;
    const text =
      `"${name}" was dispatched ${times(same.length)} with ${alike}, within ` +
      `${formatDuration(last.envelope.dispatchedAt - dispatchedAt)}: ${listed(same.map((job) => job.stored.id))}.`;
    const advice =
      'Each dispatch is a job of its own. If they are one piece of work, find the caller that repeats it, or drop ' +
      `repeats with "unique" or an id of your own.${operationKey === undefined ? ' Give the job an operationKey.' : ''} ${GUARD}`;
    return [{ about: 'dispatched_twice', text, advice }];
  });
}
