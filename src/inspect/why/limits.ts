import type { LimitState } from '../../gates/limits/limit.js';
import { isFinished, type JobRecord } from '../../job/record.js';
import type { Store } from '../../store/store.js';
import { statesOf } from '../gates.js';
import { describeLimit, limitInfoOf } from '../limits.js';

/** A sentence for a job that a limit holds back, and otherwise nothing. */
export async function waitsFor(
  store: Store,
  { stored, envelope, ledger }: JobRecord,
): Promise<string | undefined> {
  if (stored.state === 'running' || isFinished(stored.state)) return undefined;
  if (ledger.waiting && stored.state !== 'waiting') {
    const [state] = await statesOf<LimitState>(store, [ledger.waiting.gate]);
    if (!state) return undefined;
    const limit = limitInfoOf(state, store.now());
    const until = limit.opensAt ? `, which lets the next job start at ${limit.opensAt.toISOString()}` : '';
    return `It waits for ${describeLimit(limit)}${until}. Jobs in that line: ${limit.waiting}. Waiting spends no try.`;
  }
  if (stored.state === 'parked' && envelope.order) {
    return 'It waits for the jobs with its ordered key that were dispatched before it. Waiting spends no try.';
  }
  return undefined;
}
