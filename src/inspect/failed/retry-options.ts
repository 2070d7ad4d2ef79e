import { type CheckedSettlement, checkSettlement, type SettleOptions } from '../../effects/settle.js';
import { DoggedError } from '../../errors.js';
import { type Check, callback, checkOptions, flag, wholeNumber } from '../../job/checks.js';
import type { Codec } from '../../job/codec.js';
import { queueName } from '../../job/options.js';
import { type Preview, preview } from '../preview.js';
import type { Filter } from './filter.js';
import { paceOf, rate } from './pace.js';
import type { ReplayPlan } from './replay-step.js';

export interface RetryOptions {
  /** Changes nothing, and tells what would happen. */
  dryRun?: boolean | undefined;
  /** That of a dry run. No job that it did not count is replayed. */
  preview?: Preview | undefined;
  /** Replays at most this many, those that failed first. */
  limit?: number | undefined;
  /** As in `'50/s'`. The jobs get due times that far apart, so the pace outlives this process. */
  rate?: string | undefined;
  toQueue?: string | undefined;
  /** For one job: a payload in place of its own. It is checked against the job's schema. */
  payload?: unknown;
  /** For jobs that failed as `uncertain_effect`: whether it happened. For one job it may have a result, or be a correction. */
  effect?: SettleOptions | undefined;
  /** Called after each part that has been stored. */
  onProgress?: ((soFar: { retried: number; skipped: number }) => void) | undefined;
}

export interface CheckedRetry extends Pick<RetryOptions, 'dryRun' | 'preview' | 'payload' | 'onProgress'> {
  limit: number;
  plan: ReplayPlan;
}

export function checkRetryOptions(codec: Codec, filter: Filter, options: unknown): CheckedRetry {
  const forOneJob: Check<unknown> = (value, subject) => {
    if (filter.ids?.length === 1) return value;
    throw new DoggedError('invalid_option', `${subject} is for one job. Name that job by its id.`);
  };
  const effectCheck: Check<CheckedSettlement> = (value, subject) => {
    const settlement = checkSettlement(codec, subject, value);
    const { resultText: result, name, overrule } = settlement;
    for (const [option, given] of Object.entries({ result, name, overrule }))
      if (given) forOneJob(given, `${subject}: ${option}`);
    return settlement;
  };

  const {
    limit = Number.POSITIVE_INFINITY,
    rate: interval,
    toQueue,
    effect,
    ...rest
  } = checkOptions('failed.retry', options, {
    dryRun: flag,
    preview,
    limit: wholeNumber(1),
    rate,
    toQueue: queueName,
    payload: forOneJob,
    effect: effectCheck,
    onProgress: callback<RetryOptions['onProgress']>(),
  });
  const pace = interval === undefined ? undefined : paceOf(filter, interval);
  return { ...rest, limit, plan: { toQueue, pace, effect } };
}
