import { DoggedError, isDoggedError, messageOf } from '../../errors.js';
import { type Check, checkOptions, invalid, listOf, textMatching } from '../../job/checks.js';
import type { Codec } from '../../job/codec.js';
import { jobId, queueName, shortText } from '../../job/options.js';
import { bodyOf, type Envelope } from '../../job/record.js';
import { FORMAT } from '../../store/format.js';
import type { CarriedEffect } from './carried-effects.js';
import { type JobLine, portable } from './line.js';
import { effect, envelope, ledger } from './line-checks.js';

/** A line that has been checked, and is ready to be stored. */
export interface IncomingJob {
  id: string;
  queue: string;
  failedAt: number;
  envelope: Envelope;
  body: string;
  ledger: string;
  effects: CarriedEffect[];
}

const TIME_WITH_ZONE = /^(\d{4}-\d\d-\d\d)[T ][\d:.]+(?:Z|[+-]\d\d:?\d\d)$/;

const isoTime: Check<number> = (value, subject) => {
  const [text = '', day = ''] = (typeof value === 'string' && TIME_WITH_ZONE.exec(value)) || [];
  const time = Date.parse(text);
  if (time >= 0 && new Date(day).getUTCDate() === Number(day.slice(-2))) return time;
  throw invalid(subject, value, 'which is not a time with its zone. Write it as 2027-01-02T09:30:00Z.');
};

const NEEDED = ['id', 'name', 'queue', 'failedAt', 'envelope', 'ledger'] as const;
const LINE_CHECKS = {
  format: (value: unknown): unknown => value,
  id: jobId,
  name: shortText,
  queue: queueName,
  failedAt: isoTime,
  payload: (value: unknown): unknown => value,
  payloadText: textMatching(/^/, 'Use text.'),
  envelope,
  ledger,
  effects: listOf(effect as Check<CarriedEffect>),
};

/** `subject` names the line. */
export function jobOfLine(codec: Codec, value: unknown, subject: string): IncomingJob {
  const format = (value as Partial<JobLine> | null)?.format;
  if (format === undefined || !Number.isInteger(format) || format < 1 || format > FORMAT) {
    throw refusal(
      `${subject} has no "format" from 1 to ${FORMAT}. Import what "dogged failed export" wrote.`,
    );
  }
  const line = checkOptions(subject, value, LINE_CHECKS);
  const missing = NEEDED.find((field) => line[field] === undefined);
  if (missing) throw refusal(`${subject} has no "${missing}". Put it back, or export the job again.`);
  if ('payload' in line === 'payloadText' in line) {
    throw refusal(`${subject} needs either "payload" or "payloadText". Give one of them.`);
  }

  const { id, name, queue, failedAt, effects, ...parts } = { effects: [], ...line } as Required<typeof line>;
  const envelope = { ...parts.envelope, name };
  try {
    const body = bodyOf(envelope, storedPayload(codec, line, `${subject}: payload`));
    return { id, queue, failedAt, envelope, body, ledger: JSON.stringify(portable(parts.ledger)), effects };
  } catch (cause) {
    if (isDoggedError(cause)) throw cause;
    throw refusal(`${subject} cannot be stored (${messageOf(cause)}). Export the job again.`);
  }
}

// What can be read is encoded anew, so that this queue's encryption and size limit apply to it.
function storedPayload(
  codec: Codec,
  { payload, payloadText }: Partial<Pick<JobLine, 'payload' | 'payloadText'>>,
  subject: string,
): string {
  if (payloadText === undefined) return codec.encode(subject, payload);
  if (!codec.hasKeyFor(payloadText) && /^![\w+/=]+$/.test(payloadText)) return payloadText;
  let value: unknown;
  try {
    value = codec.decode(payloadText);
  } catch {
    throw refusal(`${subject}Text is damaged. Export the job again, or write "payload" in its place.`);
  }
  return codec.encode(subject, value);
}

function refusal(message: string): DoggedError {
  return new DoggedError('invalid_payload', message);
}
