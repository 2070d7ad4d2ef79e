import { DoggedError, messageOf } from '../errors.js';

const MAY_BE_TOO_LARGE = /\d{16}|\d[eE]\+?\d{3}/;
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

/** `JSON.parse`, except that a number which would be read as another is refused. */
export function parseJson(text: string, subject: string, remedy: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    throw new DoggedError('invalid_payload', `${subject} is not JSON (${messageOf(cause)}). ${remedy}`);
  }
  const number = MAY_BE_TOO_LARGE.test(text) ? firstTooLarge(text) : undefined;
  if (number === undefined) return value;
  throw new DoggedError(
    'invalid_payload',
    `${subject} has the number ${number.slice(0, 60)}, which is too large for JavaScript to keep every digit. ` +
      'Put it in quotes, as text.',
  );
}

function firstTooLarge(json: string): string | undefined {
  let isInText = false;
  for (const [token] of json.matchAll(ESCAPE_QUOTE_OR_NUMBER)) {
    if (token === '"') isInText = !isInText;
    if (isInText || token === '"') continue;
    // Whoever writes an exponent means an approximate value.
    const largest = /e/i.test(token) ? Number.MAX_VALUE : Number.MAX_SAFE_INTEGER;
    if (Math.abs(Number(token)) > largest) return token;
  }
  return undefined;
}
