import { notSettled } from '../../effects/messages.js';
import type { CheckedSettlement } from '../../effects/settle.js';
import { uncertainEffectOf } from '../../effects/target.js';
import { applySettlement, objectionTo, type Target } from '../../gates/effect-settlement.js';
import type { GateView } from '../../gates/view.js';
import type { JobRecord } from '../../job/record.js';
import type { SkippedJob } from './skips.js';

/** What a replay is to say of its jobs' effects. */
export interface Settling extends CheckedSettlement {
  /** Set only for a job that was named alone. A replay of many settles only what each failed for. */
  target?: Target | undefined;
}

/** Why the job is not replayed with this settlement. It writes nothing. */
export function settlingSkip(gates: GateView, job: JobRecord, settling: Settling): SkippedJob | undefined {
  const { id } = job.stored;
  const target = settling.target ?? uncertainEffectOf(job);
  if (!target) {
    const message =
      `It failed with the cause "${job.ledger.cause}", not for an uncertain effect. Replay it as it is. ` +
      'To correct what was said of an effect, name this job alone.';
    return { id, reason: 'not_uncertain', message };
  }
  const objection = objectionTo(gates, target, settling);
  // After a later call the record decides, and the replay is how the job learns of that call.
  if (!objection || (objection === 'later_call' && uncertainEffectOf(job))) return undefined;
  return { id, reason: 'not_settled', message: notSettled(target.name, objection) };
}

export function settleForReplay(gates: GateView, job: JobRecord, settling: Settling): void {
  const target = settling.target ?? uncertainEffectOf(job);
  if (target && !objectionTo(gates, target, settling)) applySettlement(gates, target, settling);
}
