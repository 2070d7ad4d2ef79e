import { targetOf } from '../../effects/target.js';
import type { JobRecord } from '../../job/record.js';
import { commitOne } from '../../queue/commit.js';
import type { QueueCore } from '../../queue/core.js';
import type { Draft } from '../../queue/draft.js';
import { Preview } from '../preview.js';
import { pendingCancels } from './cancels.js';
import { dropCopies, wholeJobs, wholePages } from './copies.js';
import { checkSelection, type FailedSelection, rangeOf } from './filter.js';
import { type FailedGroup, GroupTally } from './groups.js';
import { mendOf } from './mend.js';
import { overlapping } from './overlap.js';
import { type Committer, rehearsal } from './rehearsal.js';
import { type ReplayOutcome, type ReplayPlan, replayJob } from './replay-step.js';
import { checkRetryOptions, type RetryOptions } from './retry-options.js';
import { currentRound, openRound, wasReplayedSince } from './rounds.js';
import { failedPages, stillFailed } from './select.js';
import { notePassedOver, noteSkip, type SkipReport } from './skips.js';

export interface RetryResult extends SkipReport {
  retried: number;
  /** Jobs that failed later were left alone. */
  asOf: Date;
  /** When the last of the jobs is due. */
  lastDueAt: Date | undefined;
  /** In a dry run: the jobs that would be replayed, by job and error. */
  groups?: FailedGroup[];
  /** In a dry run: pass it as the option `preview`, to replay no more than was counted. */
  preview?: Preview;
}

export async function retryFailed(
  core: QueueCore,
  selection: FailedSelection,
  options: RetryOptions,
): Promise<RetryResult> {
  const filter = checkSelection('failed.retry', selection);
  const { dryRun, preview, limit, payload, onProgress, plan } = checkRetryOptions(
    core.config.codec,
    filter,
    options,
  );

  const store = await core.store();
  // The cache saves each page a read of the round's gate.
  const commitOptions = { ...core.commitOptions, cache: new Map() };
  const commit: Committer = dryRun ? rehearsal(store) : (step) => commitOne(store, step, commitOptions);
  const { round, now } = await commit((draft) => ({ round: openRound(draft), now: draft.now }));
  const asOf = new Date(Math.min(now, rangeOf(filter, now).max));
  const result: RetryResult = { retried: 0, skipped: 0, skips: [], asOf, lastDueAt: undefined };
  const [tally, counted] = [new GroupTally(asOf.getTime()), new Preview()];
  const unmet = new Set(filter.ids);
  const isCovered = (job: JobRecord): boolean =>
    job.stored.state === 'failed' && !wasReplayedSince(job, round) && (preview?.has(job) ?? true);

  async function replayAll(jobs: readonly JobRecord[]): Promise<void> {
    if (!jobs[0]) return;
    const mend = payload === undefined ? undefined : await mendOf(core, jobs[0], payload);
    const isAlone = filter.ids?.length === 1;
    const target = plan.effect && isAlone ? await targetOf(store, jobs[0], plan.effect.name) : undefined;
    const effect = plan.effect && { ...plan.effect, target };
    const outcomes = await commit((draft) =>
      replayPage(draft, jobs, { ...plan, mend, effect }, limit - result.retried),
    );
    const replayed = jobs.filter((_, index) => typeof outcomes[index] === 'number');
    const overtaken = jobs.filter((_, index) => index < outcomes.length && outcomes[index] === undefined);
    const skips = outcomes.filter((outcome) => typeof outcome === 'object');
    const lastDueAt = outcomes.findLast((outcome) => typeof outcome === 'number');

    result.retried += replayed.length;
    if (lastDueAt !== undefined) result.lastDueAt = new Date(lastDueAt);
    for (const skip of skips) noteSkip(result, skip);
    for (const { id } of [...replayed.map((job) => job.stored), ...skips]) unmet.delete(id);
    if (dryRun) {
      for (const job of replayed) {
        tally.add(job);
        counted.add(job);
      }
    } else await dropCopies(core, replayed);
    await replayAll((await wholeJobs(core, await stillFailed(store, overtaken))).filter(isCovered));
  }

  // With a limit, a pace or a dry run, each page depends on what the one before it came to.
  const isInTurn = dryRun === true || plan.pace !== undefined || limit < Number.POSITIVE_INFINITY;
  await overlapping(
    wholePages(core, failedPages(store, filter, { now, firstPage: limit })),
    (page) => isInTurn || page.some(sharesGates),
    async (page) => {
      await replayAll(page.filter(isCovered));
      onProgress?.({ retried: result.retried, skipped: result.skipped });
      return result.retried < limit;
    },
  );
  if (result.retried < limit) await notePassedOver(store, result, [...unmet]);
  return dryRun ? { ...result, groups: tally.result().groups, preview: counted } : result;
}

/** Among such jobs it matters which is replayed first. */
function sharesGates({ envelope }: JobRecord): boolean {
  return (envelope.order ?? envelope.unique ?? envelope.batch) !== undefined;
}

function replayPage(
  draft: Draft,
  jobs: readonly JobRecord[],
  plan: ReplayPlan,
  room: number,
): ReplayOutcome[] {
  const outcomes: ReplayOutcome[] = [];
  // A draft that asks for an unread gate is thrown away, and every replay asks for these two.
  currentRound(draft);
  pendingCancels(draft);
  if (draft.isTentative) return outcomes;
  for (let left = room; left > 0 && outcomes.length < jobs.length; ) {
    const outcome = replayJob(draft, jobs[outcomes.length] as JobRecord, plan);
    if (typeof outcome === 'number') left--;
    outcomes.push(outcome);
  }
  return outcomes;
}
