/** What tells one failure of a client from another, beside the message. */
export interface ErrorCodes {
  code?: string | number;
  /** The finer code under a general one: Stripe's `decline_code`, or the database's own under Prisma's. */
  subcode?: string | number;
  /** The status of an HTTP response, or the code of an SMTP reply. */
  status?: number;
}

const LONGEST_CODE = 100;

// Where the common clients keep each. The first that fits counts.
const CODE_PATHS = [['code'], ['errorCode'], ['errno'], ['sqlState']];
const SUBCODE_PATHS = [
  ['decline_code'],
  ['meta', 'code'],
  ['meta', 'driverAdapterError', 'cause', 'originalCode'],
];
const STATUS_PATHS = [
  ['status'],
  ['statusCode'],
  ['response', 'status'],
  ['response', 'statusCode'],
  ['$metadata', 'httpStatusCode'],
  ['output', 'statusCode'],
  ['responseCode'],
];

/** Takes anything that a handler can throw, and never throws. */
export function codesOf(thrown: unknown): ErrorCodes {
  const codes: ErrorCodes = {};
  const code = firstAt(thrown, CODE_PATHS, isCode);
  const subcode = firstAt(thrown, SUBCODE_PATHS, isCode);
  const status = firstAt(thrown, STATUS_PATHS, isStatus);
  if (code !== undefined) codes.code = clipped(code);
  if (subcode !== undefined) codes.subcode = clipped(subcode);
  if (status !== undefined) codes.status = status;
  return codes;
}

export function listCodes({ code, subcode, status }: ErrorCodes): string[] {
  return [code, subcode, status].filter((each) => each !== undefined).map(String);
}

export function hasSameCodes(one: ErrorCodes, other: ErrorCodes): boolean {
  return one.code === other.code && one.subcode === other.subcode && one.status === other.status;
}

function firstAt<T>(thrown: unknown, paths: string[][], fits: (value: unknown) => value is T): T | undefined {
  for (const path of paths) {
    const value = valueAt(thrown, path);
    if (fits(value)) return value;
  }
  return undefined;
}

function valueAt(thrown: unknown, path: string[]): unknown {
  try {
    return path.reduce((holder, name) => (holder as Record<string, unknown> | undefined)?.[name], thrown);
  } catch {
    // A getter that throws must not cost the error its message.
    return undefined;
  }
}

function isCode(value: unknown): value is string | number {
  return (typeof value === 'string' && value !== '') || Number.isFinite(value);
}

function isStatus(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 100 && (value as number) <= 599;
}

function clipped(code: string | number): string | number {
  return typeof code === 'string' ? code.slice(0, LONGEST_CODE) : code;
}
