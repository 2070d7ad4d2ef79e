import type { SettledEffect, SettleOptions } from '../../effects/settle.js';
import { type Checked, required } from '../../job/checks.js';
import { jobId, shortText } from '../../job/options.js';
import { parseJson } from '../../job/parse-json.js';
import type { Site } from '../site.js';
import { checkQuery, type Query, yesOrNo } from './query.js';

export const EFFECT_QUERY = { happened: yesOrNo, effect: shortText, overrule: yesOrNo };

export function settlementOf(
  { resultJson }: Site,
  { happened, effect: name, overrule }: Checked<typeof EFFECT_QUERY>,
): SettleOptions | undefined {
  if ([happened, name, overrule, resultJson].every((each) => each === undefined)) return undefined;
  return {
    happened: required(happened, 'The query: happened', 'happened=true'),
    result:
      resultJson === undefined
        ? undefined
        : parseJson(resultJson, 'The result', 'Write it as {"id": "ch_1"}.'),
    name,
    overrule,
  };
}

export function settle(site: Site, query: Query): Promise<SettledEffect> {
  const { id, ...said } = checkQuery(query, { ...EFFECT_QUERY, id: jobId });
  return site.queue.settleEffect(
    required(id, 'The query: id', 'id=ID'),
    required(settlementOf(site, said), 'The query: happened', 'happened=true'),
  );
}
