import type { Transaction } from '../store/sql/transaction/adapt.js';
import type { FixedBackoff } from './backoff.js';
import {
  type Check,
  type Checked,
  callback,
  checkOptions,
  invalid,
  listOf,
  oneOf,
  textMatching,
  wholeNumber,
} from './checks.js';
import { type Duration, duration, durationOfAtLeast, durationOrDate, type When } from './duration.js';
import { RULE_CHECKS, type RuleOptions } from './rules.js';
import { MAX_PRIORITY } from './transition.js';

/** Text or a number that tells one thing from another. */
export type Key = string | number | bigint;

export interface PlacementOptions {
  /** Default: 'default'. */
  queue?: string;
  /** From -1000 to 1000; higher runs first. Default: 0. */
  priority?: number;
  delay?: Duration | Date;
  tags?: readonly string[];
}

/** What a job may set, and `defaults` for every job. */
export interface JobOptions<Payload = unknown> extends RuleOptions, PlacementOptions {
  /** A deadline in place of `tries`: a duration from dispatch, or a Date made from the payload. */
  retryUntil?: Duration | ((payload: Payload) => Date);
}

export interface UniqueOptions<Payload> {
  /** Default: the whole payload. */
  key?: (payload: Payload) => Key;
  /** When the job gives its key back. Default: 'ended', unless `for` is set. */
  until?: 'ended' | 'started';
  /** Holds the key for this long from dispatch. Beside `until`, whichever comes first. */
  for?: Duration;
}

/** What one dispatch may set. It beats the job's own options. */
export interface DispatchOptions extends Omit<RuleOptions, 'backoff' | 'failWhen'>, PlacementOptions {
  /** A second dispatch with a known id stores nothing, so repeating the call is safe. */
  id?: string;
  backoff?: FixedBackoff;
  retryUntil?: Duration | Date;
  operationKey?: string;
}

export interface TransactionOption {
  /** The application's open transaction on the queue's database. The job exists only if it commits. */
  tx?: Transaction;
}

export const queueName: Check<string> = textMatching(
  /^[\w.-]{1,80}$/,
  'Use 1 to 80 letters, digits, dots, hyphens and underscores.',
);

export const jobId: Check<string> = (value, subject) => {
  const isText = typeof value === 'string' && /^[^\p{Cc}\p{Surrogate}]+$/u.test(value);
  if (isText && Buffer.byteLength(value) <= 255) return value;
  throw invalid(
    subject,
    value,
    'which is not allowed. Use text of 1 to 255 bytes, with no control characters.',
  );
};

export const shortText: Check<string> = textMatching(/^.{1,1000}$/s, 'Use text of 1 to 1000 characters.');

/** Checks what a key function gave. A missing field must not put all jobs under the key "undefined". */
export const keyText: Check<string> = (value, subject) => {
  if (typeof value === 'string' || typeof value === 'bigint' || Number.isFinite(value))
    return String(value as Key);
  throw invalid(subject, value, 'which is no key. Give text or a number.');
};

const tags: Check<string[]> = (value, subject) => {
  const distinct = [...new Set(listOf(shortText)(value, subject))];
  if (distinct.length <= 50) return distinct;
  throw invalid(subject, value, 'which is too many. Use 50 tags at most.');
};

const PLACEMENT_CHECKS = {
  queue: queueName,
  priority: wholeNumber(-MAX_PRIORITY, MAX_PRIORITY),
  delay: durationOrDate,
  tags,
};

export type OfPayload<T> = (payload: unknown) => T;

const retryUntil: Check<When | OfPayload<unknown>> = (value, subject) =>
  typeof value === 'function' ? (value as OfPayload<unknown>) : { after: duration(value, subject) };

export const JOB_OPTION_CHECKS = { ...RULE_CHECKS, ...PLACEMENT_CHECKS, retryUntil };
export type CheckedJobOptions = Checked<typeof JOB_OPTION_CHECKS>;

const UNIQUE_CHECKS = {
  key: callback<OfPayload<unknown>>(),
  until: oneOf(['ended', 'started']),
  for: durationOfAtLeast(1),
};

export const unique: Check<Checked<typeof UNIQUE_CHECKS> | undefined> = (value, subject) => {
  if (value === false) return undefined;
  const options = value === true ? {} : checkOptions(subject, value, UNIQUE_CHECKS);
  return options.for === undefined ? { until: 'ended', ...options } : options;
};

const fixedBackoff: typeof RULE_CHECKS.backoff = (value, subject) => {
  if (typeof value !== 'function') return RULE_CHECKS.backoff(value, subject);
  throw invalid(subject, value, 'which cannot be stored with a job. Set the function in defineJob.');
};

const { failWhen, ...storable } = RULE_CHECKS;
export const STORABLE_RULE_CHECKS = storable;

export const DISPATCH_CHECKS = {
  ...STORABLE_RULE_CHECKS,
  ...PLACEMENT_CHECKS,
  backoff: fixedBackoff,
  id: jobId,
  retryUntil: durationOrDate,
  operationKey: shortText,
};
export type CheckedDispatchOptions = Checked<typeof DISPATCH_CHECKS>;
