import { isAhead } from '../../store/ahead.js';
import type { LimitKind } from './kind.js';
import { addTo, countIn, setTallyBack, type Tally } from './tally.js';

export interface RateRule {
  limit: number;
  per: number;
}

export interface RateUsage {
  grants: Tally;
  heldUntil: number;
  heldSince?: number;
}

export const rate: LimitKind<RateRule, RateUsage> = {
  unused: () => ({ grants: [], heldUntil: 0 }),
  room: ({ grants, heldUntil }, { limit, per }, now) =>
    now < heldUntil ? 0 : Math.max(0, limit - countIn(grants, per, now)),
  opensAt({ grants, heldUntil }, { limit, per }) {
    let later = 0;
    const mustLapse = grants.findLast(([, count]) => (later += count) >= limit);
    return Math.max(heldUntil, mustLapse ? mustLapse[0] + per : 0);
  },
  take(usage, { per }, now) {
    usage.grants = addTo(usage.grants, per, now);
    return {};
  },
  matters: (hold) => hold.heldUntil !== undefined,
  giveBack(usage, _rule, { heldUntil = 0 }, _outcome, now) {
    if (heldUntil > usage.heldUntil) [usage.heldSince, usage.heldUntil] = [now, heldUntil];
  },
  forgettableAt: ({ grants, heldUntil }, { per }) => Math.max(heldUntil, (grants.at(-1)?.[0] ?? 0) + per),
  setBack(usage, _rule, now) {
    const { heldSince, heldUntil } = usage;
    const grantedAt = setTallyBack(usage.grants, now);
    if (!isAhead(heldSince, now)) return grantedAt;
    [usage.heldSince, usage.heldUntil] = [now, now + heldUntil - heldSince];
    return heldSince;
  },
};
