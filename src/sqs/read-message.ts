import { DoggedError } from '../errors.js';
import type { BatchPlan } from '../gates/batch.js';
import { type ChainPlan, checkLinks, type Link } from '../gates/chain.js';
import type { DebounceTicket } from '../gates/debounce.js';
import {
  type Check,
  checkOptions,
  flag,
  invalid,
  listOf,
  oneOf,
  required,
  textMatching,
  wholeNumber,
} from '../job/checks.js';
import type { Codec } from '../job/codec.js';
import { defineJob } from '../job/definition.js';
import { date, duration, type When } from '../job/duration.js';
import { encodeValue } from '../job/encoding.js';
import { DISPATCH_CHECKS, jobId, queueName, STORABLE_RULE_CHECKS, shortText } from '../job/options.js';
import type { Outgoing } from '../job/outgoing.js';
import type { UniqueTicket } from '../job/record.js';
import { LEVELS } from '../job/rules.js';
import { TRACEPARENT } from '../telemetry/tracing.js';
import { MESSAGE_FORMAT } from './message.js';

// A body comes from outside, so each field is checked as a dispatch would have checked it. A field that is not
// known here is refused, because to leave it out could run a job without a limit that it asked for.

/** One check for each field, so that a new field does not compile until it has one. */
type ChecksFor<T> = Record<keyof T, Check<unknown>>;

// More than any payload that fits a message can grow to when it is encoded again.
const LARGEST_PAYLOAD = 2 ** 23;

function fields<T>(checks: ChecksFor<T>, ...needed: (keyof T & string)[]): Check<T> {
  return (value, subject) => {
    const checked = checkOptions(subject, value, checks) as T;
    for (const name of needed) required(checked[name], `${subject}: ${name}`, 'it as dispatch does');
    return checked;
  };
}

function has(value: unknown, field: string): boolean {
  return typeof value === 'object' && value !== null && field in value;
}

const milliseconds: Check<number> = (value, subject) =>
  duration({ milliseconds: wholeNumber(0)(value, subject) }, subject);

const time: Check<number> = (value, subject) =>
  date(new Date(wholeNumber(Number.MIN_SAFE_INTEGER)(value, subject)), subject);

const when: Check<When> = (value, subject) =>
  has(value, 'at')
    ? fields<{ at: number }>({ at: time }, 'at')(value, subject)
    : fields<{ after: number }>({ after: milliseconds }, 'after')(value, subject);

function gateOf(kind: string): Check<string> {
  return textMatching(new RegExp(`^${kind}/[\\w-]{27}$`), `It must be the key of a ${kind} gate.`);
}

const exponential = fields<Record<'exponential' | 'max' | 'jitter', unknown>>(
  { exponential: milliseconds, max: milliseconds, jitter: flag },
  'exponential',
  'max',
);

const rules = fields<Record<keyof typeof STORABLE_RULE_CHECKS, unknown>>({
  ...STORABLE_RULE_CHECKS,
  timeout: milliseconds,
  backoff: (value, subject) => (Array.isArray(value) ? listOf(milliseconds) : exponential)(value, subject),
});

/** What only a worker puts in an envelope. */
type Inward =
  | 'failure'
  | 'transportId'
  | 'duplicateOf'
  | 'chain'
  | 'batch'
  | 'previousBatch'
  | 'callbackOf'
  | 'failedPart';

const envelope = fields<Omit<Outgoing['envelope'], Inward>>(
  {
    name: (value, subject) => defineJob({ name: shortText(value, subject) }).name,
    priority: DISPATCH_CHECKS.priority,
    tags: DISPATCH_CHECKS.tags,
    operationKey: DISPATCH_CHECKS.operationKey,
    trace: textMatching(TRACEPARENT, 'It must be a W3C traceparent.'),
    rules,
    unique: fields<UniqueTicket>(
      { gate: gateOf('unique'), until: oneOf(['ended', 'started']), for: milliseconds },
      'gate',
    ),
    tenant: gateOf('fair'),
    order: gateOf('order'),
  },
  'name',
);

// The text is not shown, because errors are logged and payloads are not.
function payloadText(codec: Codec): Check<string> {
  return (value, subject) => {
    // oxlint-disable-next-line no-control-regex -- no store is given these raw
    if (typeof value !== 'string' || /[\0-\x1f\p{Surrogate}]/u.test(value))
      throw new DoggedError('invalid_payload', `${subject} is not text of one line.`);
    // Without its key the job fails when it is taken, and can be replayed once the key is there.
    if (codec.hasKeyFor(value)) encodeValue(subject, codec.decode(value), LARGEST_PAYLOAD);
    return value;
  };
}

type Body = Omit<Outgoing, 'queue' | 'group' | 'sentAt' | 'chain'>;
const NEEDED = ['id', 'isFresh', 'rememberFor', 'envelope', 'payloadText'] as const;

function jobChecks(codec: Codec): ChecksFor<Body> {
  return {
    id: jobId,
    isFresh: flag,
    rememberFor: milliseconds,
    envelope,
    payloadText: payloadText(codec),
    delay: when,
    deadline: fields<NonNullable<Outgoing['deadline']>>({ when, level: oneOf(LEVELS) }, 'when', 'level'),
    debounce: fields<DebounceTicket>(
      { gate: gateOf('debounce'), wait: milliseconds, maxWait: milliseconds },
      'gate',
      'wait',
    ),
  };
}

// No link is a chain itself, so the nesting has an end.
function chainOf(checks: ChecksFor<Body>): Check<ChainPlan> {
  const group = fields<NonNullable<Outgoing['group']>>({ key: shortText, isOrdered: flag });
  const given = fields<Omit<Outgoing, 'sentAt' | 'chain'>>(
    { ...checks, queue: queueName, group },
    ...NEEDED,
    'queue',
  );
  // An id from outside is never taken on trust to be new.
  const part: Check<Outgoing> = (value, subject) => ({ ...given(value, subject), isFresh: false });
  const callbacks = fields<BatchPlan['callbacks']>({ onSuccess: part, onFailure: part, onFinish: part });
  const batch = fields<Omit<BatchPlan, 'chain'>>(
    { id: jobId, name: shortText, allowFailures: flag, callbacks, keepFor: milliseconds },
    'id',
    'callbacks',
    'keepFor',
  );
  const ofJob = fields<{ job: Outgoing }>({ job: part }, 'job');
  const ofBatch = fields<Exclude<Link, { job: Outgoing }>>(
    { batch, members: listOf(part) },
    'batch',
    'members',
  );
  const links: Check<Link[]> = (value, subject) => {
    const all = listOf<Link>((link, each) => (has(link, 'job') ? ofJob : ofBatch)(link, each))(
      value,
      subject,
    );
    return checkLinks(all, subject);
  };
  const onFailure: Check<Outgoing> = (value, subject) => {
    const job = part(value, subject);
    // The number of each later failure is added to it.
    jobId(`${job.id}-999999`, `${subject}: id`);
    return job;
  };
  return fields<ChainPlan>({ links, onFailure, keepFor: milliseconds }, 'links', 'keepFor');
}

/** Makes the function that gives the job or the chain in a body. That one throws if the body is anything else. */
export function messageReader(codec: Codec): (queue: string, body: string) => Outgoing {
  const checks = jobChecks(codec);
  const job = fields<Body>(checks, ...NEEDED);
  const carrier = fields<Body & Pick<Outgoing, 'chain'>>(
    { ...checks, envelope: fields<{ name: string }>({ name: shortText }, 'name'), chain: chainOf(checks) },
    ...NEEDED,
  );
  return (queue, body) => {
    const { dogged: format, ...rest } = objectIn(body);
    if (format === undefined) throw new DoggedError('invalid_payload', 'It was not sent by dispatch.');
    if (format !== MESSAGE_FORMAT)
      throw invalid('Its format', format, 'which this Dogged cannot read. Upgrade it.');
    return { ...(has(rest, 'chain') ? carrier : job)(rest, 'body'), queue };
  };
}

function objectIn(body: string): Record<string, unknown> {
  try {
    return body[0] === '{' ? (JSON.parse(body) as Record<string, unknown>) : {};
  } catch {
    return {};
  }
}
