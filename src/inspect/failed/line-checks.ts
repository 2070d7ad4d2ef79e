import {
  type Check,
  type Checks,
  checkOptions,
  flag,
  invalid,
  listOf,
  oneOf,
  textMatching,
  wholeNumber,
} from '../../job/checks.js';
import { CAUSES, type Ledger } from '../../job/ledger.js';
import { DISPATCH_CHECKS, jobId, shortText } from '../../job/options.js';
import type { Envelope } from '../../job/record.js';
import { LEVELS } from '../../job/rules.js';

// An exported file may have been edited, and what is imported must not be able to trip a worker or a listing.

const text = textMatching(/^/, 'Use text.');
const count = wholeNumber(0);
const time = wholeNumber(-8.64e15, 8.64e15);
const code: Check<unknown> = (value, subject) => typeof value === 'number' || text(value, subject);
const gateKey = textMatching(/^[!-~]{1,190}$/, 'Leave it as it was exported.');

/** An object whose named fields pass their checks. It comes back as it is, with any other fields. */
function fields<T>(needed: Checks, optional: Checks = {}): Check<T> {
  return (value, subject) => {
    if (typeof value !== 'object' || value === null || Array.isArray(value))
      throw invalid(subject, value, 'which is not an object. Leave it as it was exported.');
    const found = value as Record<string, unknown>;
    for (const [name, check] of Object.entries(needed)) check(found[name], `${subject}.${name}`);
    for (const [name, check] of Object.entries(optional)) {
      if (found[name] !== undefined) check(found[name], `${subject}.${name}`);
    }
    return value as T;
  };
}

function orNull(check: Check<unknown>): Check<unknown> {
  return (value, subject) => value === null || check(value, subject);
}

function errorWith(causesLeft: number): Check<unknown> {
  const tooDeep: Check<never> = (value, subject) => {
    throw invalid(subject, value, 'which is one cause too many. Remove it.');
  };
  const cause = causesLeft > 0 ? errorWith(causesLeft - 1) : tooDeep;
  return fields({ name: text, message: text }, { stack: text, code, subcode: code, status: count, cause });
}
const error = errorWith(10);

const backoff: Check<unknown> = (value, subject) =>
  Array.isArray(value)
    ? listOf(count)(value, subject)
    : checkOptions(subject, value, { exponential: count, max: count, jitter: flag });

const failure = fields({ id: jobId, cause: oneOf(CAUSES), error });

export const envelope: Check<Omit<Envelope, 'name'>> = fields(
  { dispatchedAt: time },
  {
    dueAt: time,
    isRelative: flag,
    priority: DISPATCH_CHECKS.priority,
    tags: (value, subject) => {
      if (DISPATCH_CHECKS.tags(value, subject).length === (value as string[]).length) return;
      throw invalid(subject, value, 'which has a tag twice. Remove one.');
    },
    operationKey: shortText,
    rules: fields({}, { tries: count, timeout: count, maxExceptions: count, maxCrashes: count, backoff }),
    deadline: fields({ at: time, level: oneOf(LEVELS) }),
    unique: fields({ gate: gateKey }, { until: oneOf(['ended', 'started']), for: count }),
    tenant: gateKey,
    order: gateKey,
    chain: fields({ id: jobId, index: count }),
    batch: jobId,
    previousBatch: jobId,
    callbackOf: jobId,
    failure,
    failedPart: failure,
  },
);

export const ledger: Check<Ledger> = fields(
  { cause: oneOf(CAUSES) },
  {
    attempts: listOf(
      fields({ number: count, worker: text, startedAt: time, endedAt: time, outcome: text }, { error }),
    ),
    error,
    result: text,
    checkpoint: text,
    progress: text,
    lostLeases: count,
    restartedWait: fields({ since: time, dueAt: time }),
    deadlineAt: orNull(time),
    replays: listOf(fields({ at: time, afterAttempt: count, cause: oneOf(CAUSES) })),
    uncertainEffect: fields({ gate: gateKey, name: text, starts: count }),
  },
);

const effectRecord = fields(
  { name: text, jobName: text, starts: count, firstStartedAt: time, lastStart: fields({ at: time }) },
  {
    hold: fields({ id: jobId, attempt: count, worker: gateKey }),
    doubt: fields({ since: time, endedAt: time }),
    done: fields({ at: time }, { result: text }),
  },
);
const effectGate = textMatching(/^effect[!-~]{1,150}$/, 'Leave it as it was exported.');

export const effect: Check<unknown> = fields(
  { gate: effectGate, record: effectRecord },
  { sharedGate: effectGate },
);
