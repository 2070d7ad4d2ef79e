import { takeUnique, uniqueHolder } from '../../gates/unique.js';
import { bodyOf, type Envelope, type JobRecord } from '../../job/record.js';
import { replay } from '../../job/replay.js';
import type { Draft } from '../../queue/draft.js';
import { moveJob } from '../../queue/steps.js';
import { cancelledSkip, withdrawCancel } from './cancels.js';
import { nextDueAt, type Pace, rateLimitOf, takeDueTime } from './pace.js';
import { currentRound } from './rounds.js';
import { type Settling, settleForReplay, settlingSkip } from './settling.js';
import { copyMissingSkip, type SkippedJob, stuckSkip } from './skips.js';

/** A new payload, with the envelope that goes with it. */
export interface Mend {
  envelope: Envelope;
  payloadText: string;
}

export interface ReplayPlan {
  toQueue?: string | undefined;
  pace?: Pace | undefined;
  mend?: Mend | undefined;
  effect?: Settling | undefined;
}

/** When the job is due, or why it was skipped. Nothing if someone else has moved it since it was read. */
export type ReplayOutcome = number | SkippedJob | undefined;

/** The replay of one job. If it has a copy in the store for failed jobs, `failed` has been made whole from it. */
export function replayJob(
  draft: Draft,
  failed: JobRecord,
  { toQueue, pace, mend, effect }: ReplayPlan,
): ReplayOutcome {
  const { id, body } = failed.stored;
  if (!draft.canMove(failed.stored)) return undefined;
  if (failed.ledger.stuckIn) return stuckSkip(failed);
  if (failed.ledger.copy && !mend) return copyMissingSkip(failed);
  const skip = cancelledSkip(draft, failed) ?? (effect && settlingSkip(draft, failed, effect));
  if (skip) return skip;

  const job = mend ? { ...failed, envelope: mend.envelope } : failed;
  const refusal = retakeUnique(draft, job);
  if (refusal) return refusal;
  if (effect) settleForReplay(draft, job, effect);
  withdrawCancel(draft, id);

  const dueAt = nextDueAt(draft, pace);
  if (pace) takeDueTime(draft, pace);
  const transition = replay(job, dueAt, draft.now);
  transition.ledger.replayRound = currentRound(draft);
  transition.ledger.pace = pace && rateLimitOf(pace);
  transition.queue = toQueue;
  if (mend) {
    transition.body = bodyOf(mend.envelope, mend.payloadText);
    transition.ledger.copy = undefined;
  } else if ('copiedFrom' in failed) transition.body = body;
  moveJob(draft, job, transition);
  return dueAt;
}

function retakeUnique(
  draft: Draft,
  { stored: { id }, envelope: { unique } }: JobRecord,
): SkippedJob | undefined {
  if (!unique) return undefined;
  const holder = uniqueHolder(draft, unique, id);
  if (holder === undefined) {
    takeUnique(draft, unique, id);
    return undefined;
  }
  const message = `Job ${holder} holds its unique key. Replay it once that job has given the key back, or forget it.`;
  return { id, reason: 'unique', message };
}
