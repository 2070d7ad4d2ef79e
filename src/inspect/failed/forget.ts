import { callback, checkOptions, flag } from '../../job/checks.js';
import { type Duration, duration } from '../../job/duration.js';
import type { JobRecord } from '../../job/record.js';
import { finish } from '../../job/transition.js';
import type { QueueCore } from '../../queue/core.js';
import { moveJob } from '../../queue/steps.js';
import { Preview, preview as previewCheck } from '../preview.js';
import { dropCopies } from './copies.js';
import { checkSelection, type FailedSelection, type Filter, rangeOf } from './filter.js';
import { failedPages, stillFailed } from './select.js';
import { notePassedOver, noteSkip, type SkipReport, stuckSkip } from './skips.js';

export interface ForgetOptions {
  /** Changes nothing, and tells what would happen. */
  dryRun?: boolean | undefined;
  /** That of a dry run. No job that it did not count is forgotten. */
  preview?: Preview | undefined;
  /** Called after each part that has been stored. */
  onProgress?: ((soFar: { forgotten: number; skipped: number }) => void) | undefined;
}

export interface ForgetResult extends SkipReport {
  forgotten: number;
  /** Jobs that failed later were left alone. */
  asOf: Date;
  /** In a dry run: pass it as the option `preview`, to forget no more than was counted. */
  preview?: Preview;
}

const FORGET_CHECKS = {
  dryRun: flag,
  preview: previewCheck,
  onProgress: callback<NonNullable<ForgetOptions['onProgress']>>(),
};

export function forgetFailed(
  core: QueueCore,
  selection: FailedSelection,
  options: ForgetOptions,
): Promise<ForgetResult> {
  const filter = checkSelection('failed.forget', selection);
  return forgetMatching(core, filter, checkOptions('failed.forget', options, FORGET_CHECKS));
}

export function pruneFailed(
  core: QueueCore,
  olderThan: Duration,
  options: ForgetOptions,
): Promise<ForgetResult> {
  const until = { after: duration(olderThan, 'failed.prune: the age') };
  return forgetMatching(core, { until }, checkOptions('failed.prune', options, FORGET_CHECKS));
}

/** `goOn` is asked after each part, and ends the work early. */
export async function forgetMatching(
  core: QueueCore,
  filter: Filter,
  { dryRun, preview, onProgress }: ForgetOptions,
  goOn?: () => Promise<boolean>,
): Promise<ForgetResult> {
  const store = await core.store();
  const now = store.now();
  const asOf = new Date(Math.min(now, rangeOf(filter, now).max));
  const result: ForgetResult = { forgotten: 0, skipped: 0, skips: [], asOf };
  if (dryRun) result.preview = new Preview();
  const unmet = new Set(filter.ids);

  for await (const { jobs } of failedPages(store, filter, { now })) {
    // A stuck job's record is all that can give back the key and the slots that it holds.
    const stuck = jobs.filter((job) => job.ledger.stuckIn);
    const free = jobs.filter((job) => !job.ledger.stuckIn && (preview?.has(job) ?? true));
    const forgotten = dryRun ? free : await forgetAll(core, free);

    result.forgotten += forgotten.length;
    for (const job of forgotten) result.preview?.add(job);
    for (const job of stuck) noteSkip(result, stuckSkip(job));
    for (const job of [...stuck, ...forgotten]) unmet.delete(job.stored.id);
    onProgress?.({ forgotten: result.forgotten, skipped: result.skipped });
    if (goOn && !(await goOn())) break;
  }
  await notePassedOver(store, result, [...unmet]);
  return result;
}

/** Gives those that nobody else had replayed or forgotten first. */
async function forgetAll(core: QueueCore, jobs: readonly JobRecord[]): Promise<JobRecord[]> {
  if (jobs.length === 0) return [];
  const isGone = await core.commit((draft) =>
    jobs.map((job) => moveJob(draft, job, finish(job, 'forgotten', {}, draft.now))),
  );
  const forgotten = jobs.filter((_, index) => isGone[index]);
  const overtaken = jobs.filter((_, index) => !isGone[index]);
  await dropCopies(core, forgotten);
  return forgotten.concat(await forgetAll(core, await stillFailed(await core.store(), overtaken)));
}
