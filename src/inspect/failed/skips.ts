import type { JobRecord } from '../../job/record.js';
import type { Store } from '../../store/store.js';
import { stateOf } from '../job-info.js';

export type SkipReason =
  | 'not_found'
  | 'not_failed'
  | 'stuck'
  | 'unique'
  | 'batch_cancelled'
  | 'chain_cancelled'
  | 'not_uncertain'
  | 'not_settled'
  | 'copy_missing'
  | 'id_reserved';

/** A job that was left as it is. */
export interface SkippedJob {
  id: string;
  reason: SkipReason;
  /** Why, and the remedy. */
  message: string;
}

export interface SkipReport {
  /** How many jobs were left as they are. */
  skipped: number;
  /** The first 100 of them. */
  skips: SkippedJob[];
}

const MOST_LISTED = 100;

export function noteSkip(report: SkipReport, skip: SkippedJob): void {
  if (report.skipped++ < MOST_LISTED) report.skips.push(skip);
}

export function stuckSkip({ stored, ledger }: JobRecord): SkippedJob {
  const message = `Its handler is still running in worker ${ledger.stuckIn}. Wait for it to end, or stop that worker.`;
  return { id: stored.id, reason: 'stuck', message };
}

export function copyMissingSkip({ stored }: JobRecord): SkippedJob {
  const message =
    'The store at failed.url does not have its payload. Check that URL, or replay the job with a mended payload.';
  return { id: stored.id, reason: 'copy_missing', message };
}

/** Says why each of these ids, which were asked for by name, was not dealt with. */
export async function notePassedOver(
  store: Store,
  report: SkipReport,
  ids: readonly string[],
): Promise<void> {
  if (ids.length === 0) return;
  const found = await store.get(ids.slice(0, MOST_LISTED));
  for (const id of ids) {
    const job = found.find((each) => each.id === id && each.state !== 'forgotten');
    if (!job) {
      noteSkip(report, { id, reason: 'not_found', message: 'There is no such job. Check the id.' });
      continue;
    }
    const message =
      job.state === 'failed'
        ? 'It does not meet the filter, was not in the preview, or has failed anew since this began.'
        : `It is ${stateOf(job, store.now())}, not failed.`;
    noteSkip(report, { id, reason: 'not_failed', message });
  }
}
