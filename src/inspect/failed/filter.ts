import { batchLabel } from '../../gates/batch.js';
import { DoggedError } from '../../errors.js';
import {
  type Check,
  type Checked,
  checkOptions,
  flag,
  listOf,
  oneOf,
  textMatching,
} from '../../job/checks.js';
import { type Duration, durationOrDate, type When } from '../../job/duration.js';
import { listCodes } from '../../job/error-codes.js';
import { CAUSES, type Cause, lastError } from '../../job/ledger.js';
import { jobId, queueName, shortText } from '../../job/options.js';
import type { JobRecord } from '../../job/record.js';
import type { StoredError } from '../../job/stored-error.js';
import { labelsOf, operationLabel, tagLabel } from '../../queue/labels.js';
import { groupKeyOf, signatureOf } from './signature.js';

/** A failed job must meet every condition that is set. */
export interface FailedFilter {
  name?: string | undefined;
  queue?: string | undefined;
  cause?: Cause | undefined;
  /** Text in the last error's name, codes, status or message, or in those of its causes. Case does not count. */
  error?: string | undefined;
  tag?: string | undefined;
  operationKey?: string | undefined;
  /** The id of the batch that it is a member of. */
  batch?: string | undefined;
  /** The `key` of one of `groups`. */
  group?: string | undefined;
  /** Bounds on when it failed, both included: a Date, or how long ago. */
  since?: Date | Duration | undefined;
  until?: Date | Duration | undefined;
}

/** One id, several, or a filter. An empty filter is refused: every failed job is `{ all: true }`. */
export type FailedSelection =
  | string
  | readonly string[]
  | (FailedFilter & { ids?: readonly string[] | undefined; all?: boolean | undefined });

export const FILTER_CHECKS = {
  name: shortText,
  queue: queueName,
  cause: oneOf(CAUSES),
  error: shortText,
  tag: shortText,
  operationKey: shortText,
  batch: jobId,
  group: textMatching(/^[0-9a-f]{12}$/, 'Use the key of a group, as "dogged failed --group" shows it.'),
  since: durationOrDate,
  until: durationOrDate,
};

const ids: Check<string[]> = (value, subject) => [...new Set(listOf(jobId)(value, subject))];

export type Filter = Checked<typeof FILTER_CHECKS> & { ids?: string[] };

/** For what replays or destroys, where a filter whose values are all undefined must not mean every job. */
export function checkSelection(subject: string, selection: unknown): Filter {
  if (typeof selection === 'string') return { ids: [jobId(selection, `${subject}: the id`)] };
  const fields = Array.isArray(selection) ? { ids: selection } : (selection ?? {});
  const { all, ...filter } = checkOptions(subject, fields, { ...FILTER_CHECKS, ids, all: flag });
  if (all || Object.keys(filter).length > 0) return filter;
  throw new DoggedError(
    'invalid_option',
    `${subject}: no job is named and the filter is empty. Pass ids, a filter, or { all: true } for every failed job.`,
  );
}

export interface TimeRange {
  min: number;
  max: number;
}

/** Unless it `isOpen` or ids are named, it ends by `now`, so that work ends although jobs go on failing. */
export function rangeOf({ since, until, ids }: Filter, now: number, isOpen = false): TimeRange {
  const timeAgo = (when: When): number => ('at' in when ? when.at : now - when.after);
  const latest = ids || isOpen ? Number.MAX_SAFE_INTEGER : now;
  return { min: since ? timeAgo(since) : 0, max: until ? Math.min(timeAgo(until), latest) : latest };
}

/** The labels that a job must have, the rarest kind first. */
export function labelsWanted({ operationKey, tag, batch }: Filter): string[] {
  return [
    operationKey && operationLabel(operationKey),
    batch && batchLabel(batch),
    tag && tagLabel(tag),
  ].filter((label) => label !== undefined);
}

export function matcherOf(filter: Filter, { min, max }: TimeRange): (job: JobRecord) => boolean {
  const { name, queue, cause, group } = filter;
  const text = filter.error?.toLowerCase();
  const labels = labelsWanted(filter);
  return (job) => {
    const { stored, envelope, ledger } = job;
    return (
      stored.at >= min &&
      stored.at <= max &&
      (!name || envelope.name === name) &&
      (!queue || stored.queue === queue) &&
      (!cause || ledger.cause === cause) &&
      (!text || mentions(lastError(ledger), text)) &&
      (!group || groupKeyOf(signatureOf(job)) === group) &&
      labels.every((label) => labelsOf(envelope).includes(label))
    );
  };
}

function mentions(error: StoredError | undefined, text: string): boolean {
  if (!error) return false;
  const own = `${error.name}: ${error.message}\n${listCodes(error).join('\n')}`;
  return own.toLowerCase().includes(text) || mentions(error.cause, text);
}
