import { settleDoubt } from '../gates/effect.js';
import type { GateView } from '../gates/view.js';
import type { JobRecord } from '../job/record.js';

/** What a person has found out about an uncertain effect. */
export interface EffectSettlement {
  happened: boolean;
  /** What `job.effect` gives from now on, encoded by the queue's codec. Without it, that is `undefined`. */
  resultText?: string | undefined;
}

/**
 * For the step that replays a job which failed as `uncertain_effect`; `job` is as it failed. Nothing changes
 * if the effect has a result by now or has been started again since: the job then goes by the record.
 */
export function settleEffect(
  draft: GateView,
  { ledger }: JobRecord,
  { happened, resultText = '' }: EffectSettlement,
): void {
  if (ledger.uncertainEffect) settleDoubt(draft, ledger.uncertainEffect, happened, resultText);
}
