import { FILTER_CHECKS } from '../../inspect/failed/filter.js';
import type { ForgetResult } from '../../inspect/failed/forget.js';
import type { FailedGroups } from '../../inspect/failed/groups.js';
import type { RetryResult } from '../../inspect/failed/retry.js';
import { wholeNumber } from '../../job/checks.js';
import { jobId, queueName, shortText } from '../../job/options.js';
import { previewToken, type WithToken } from '../previews.js';
import type { Progress } from '../progress.js';
import type { Reading } from '../readings.js';
import type { Site } from '../site.js';
import { EFFECT_QUERY, settlementOf } from './effects.js';
import { checkQuery, numeric, type Query, time, yesOrNo } from './query.js';

const SCAN_LIMIT = 5000;
const MOST_GROUPS = 100;

export const FAILED_QUERY = { ...FILTER_CHECKS, since: time, until: time };
const SELECTION_QUERY = { ...FAILED_QUERY, id: jobId, all: yesOrNo, dryRun: yesOrNo, preview: previewToken };

export interface Groups extends FailedGroups {
  /** Smaller groups that are not listed. */
  moreGroups: number;
  scanLimit: number;
}

/** Of the newest failures, or of as many as `scan` says. */
export function failedGroups({ queue, readings }: Site, query: Query): Promise<Reading<Groups>> {
  const checks = { ...FAILED_QUERY, scan: numeric(wholeNumber(1)) };
  const { scan: scanLimit = SCAN_LIMIT, ...filter } = checkQuery(query, checks);
  return readings.get(`failed ${JSON.stringify(query)}`, async () => {
    const { groups, ...rest } = await queue.failed.groups({ ...filter, scanLimit });
    const moreGroups = Math.max(0, groups.length - MOST_GROUPS);
    return { ...rest, groups: groups.slice(0, MOST_GROUPS), moreGroups, scanLimit };
  });
}

export async function replay(site: Site, query: Query, progress: Progress): Promise<WithToken<RetryResult>> {
  const { id, dryRun, preview, rate, limit, toQueue, happened, effect, overrule, ...filter } = checkQuery(
    query,
    {
      ...SELECTION_QUERY,
      ...EFFECT_QUERY,
      rate: shortText,
      limit: numeric(wholeNumber(1)),
      toQueue: queueName,
    },
  );
  const result = await site.queue.failed.retry(
    { ...filter, ids: id ? [id] : undefined },
    {
      dryRun,
      preview: await site.previews.load(preview),
      rate,
      limit,
      toQueue,
      effect: settlementOf(site, { happened, effect, overrule }),
      onProgress: ({ retried }) => progress(retried, dryRun),
    },
  );
  return site.previews.keep({ ...result, groups: result.groups?.slice(0, MOST_GROUPS) });
}

export async function forget(
  { queue, previews }: Site,
  query: Query,
  progress: Progress,
): Promise<WithToken<ForgetResult>> {
  const { id, dryRun, preview, ...filter } = checkQuery(query, SELECTION_QUERY);
  const result = await queue.failed.forget(
    { ...filter, ids: id ? [id] : undefined },
    {
      dryRun,
      preview: await previews.load(preview),
      onProgress: ({ forgotten }) => progress(forgotten, dryRun),
    },
  );
  return previews.keep(result);
}
