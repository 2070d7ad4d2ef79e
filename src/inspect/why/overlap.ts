import type { AttemptRecord } from '../../job/ledger.js';
import type { JobRecord } from '../../job/record.js';
import type { Store } from '../../store/store.js';
import { type LateRuns, lateRunsOf } from '../../worker/late-runs.js';
import { attemptsOf } from '../attempts.js';
import type { AttemptInfo } from '../job-info.js';
import type { Verdict } from './explanation.js';
import { utc } from '../words.js';

/** Whether each attempt that lost its lease ran beside the next. Its own end is only when it was recovered. */
export async function overlapVerdicts(store: Store, job: JobRecord, of: string): Promise<Verdict[]> {
  const lost = job.ledger.attempts?.filter((attempt) => attempt.outcome === 'lease_lost') ?? [];
  const late = await lateRunsOf(
    store,
    lost.map((attempt) => attempt.worker),
  );
  const all = attemptsOf(job);
  return lost.flatMap((attempt) => {
    const next = all.find(({ number }) => number === attempt.number + 1);
    return next ? [judge(job.stored.id, attempt, next, late.get(attempt.worker), of)] : [];
  });
}

function judge(
  id: string,
  lost: AttemptRecord,
  next: AttemptInfo,
  late: LateRuns | undefined,
  of: string,
): Verdict {
  const both = `attempts ${lost.number} and ${next.number}${of}`;
  const nextAt = next.startedAt.getTime();
  const runs = late?.runs.filter((run) => run.id === id) ?? [];
  const seenAt = Math.max(...runs.map((run) => run.until));
  if (seenAt > nextAt) {
    return {
      about: 'overlapped',
      text:
        `The runs of ${both} overlapped: the lost worker came back, and its handler had not ended before ` +
        `${utc(seenAt)}, while the next began at ${utc(nextAt)}. Its late outcome changed nothing in the queue.`,
      advice: 'Check what both runs wrote. If this machine pauses that long again, raise "lease".',
    };
  }
  const overBy = runs.find((run) => run.hasEnded)?.until ?? late?.goneAt;
  if (overBy !== undefined && overBy <= nextAt) {
    const text = `The runs of ${both} did not overlap: the first was over by ${utc(overBy)}, and the next began at ${utc(nextAt)}.`;
    return { about: 'lease_lost', text };
  }
  const lack =
    overBy === undefined
      ? `${lost.worker} has left no record of when its handler stopped`
      : `the process of ${lost.worker} lived until ${utc(overBy)}, but left no record of when its handler stopped`;
  return { about: 'unknown', text: `It is not known whether ${both} overlapped: ${lack}.` };
}
