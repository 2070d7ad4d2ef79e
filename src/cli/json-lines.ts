import { createReadStream } from 'node:fs';
import { DoggedError, isDoggedError, messageOf } from '../errors.js';
import { parseJson } from '../job/parse-json.js';

const LINE_FEED = 0x0a;
const LONGEST_LINE = 64 * 2 ** 20;
const UTF8 = new TextDecoder('utf-8', { fatal: true });

export interface JsonLine {
  /** From 1, as an editor counts. */
  number: number;
  value: unknown;
}

/** How a message names a line. */
export function lineOf(file: string, number: number): string {
  return `Line ${number} of ${nameOf(file)}`;
}

/** The values of a JSON Lines file, or with `-` of standard input. Blank lines are passed over. */
export async function* readJsonLines(file: string): AsyncGenerator<JsonLine> {
  let number = 1;
  let pieces: Buffer[] = [];
  let length = 0;
  for await (const chunk of chunksOf(file)) {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      const last = chunk.subarray(start, end);
      const value = valueOf(length > 0 ? Buffer.concat([...pieces, last]) : last, lineOf(file, number));
      if (value !== undefined) yield { number, value };
      [number, start, pieces, length] = [number + 1, end + 1, [], 0];
    }
    pieces.push(chunk.subarray(start));
    length += chunk.length - start;
    if (length > LONGEST_LINE) {
      const message = `${lineOf(file, number)} is longer than 64 MiB. Put each value on a line of its own.`;
      throw new DoggedError('invalid_payload', message);
    }
  }
}

async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  try {
    yield* (file === '-' ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>;
  } catch (cause) {
    const message = `Could not read ${nameOf(file)} (${messageOf(cause)}). Check the path.`;
    throw new DoggedError('invalid_option', message, { cause });
  }
  yield Buffer.of(LINE_FEED);
}

function valueOf(bytes: Buffer, subject: string): unknown {
  try {
    const text = UTF8.decode(bytes).trim();
    return text === '' ? undefined : parseJson(text, subject, 'Put one whole JSON value on each line.');
  } catch (error) {
    if (isDoggedError(error)) throw error;
    throw new DoggedError('invalid_payload', `${subject} is not UTF-8 text. Save the file as UTF-8.`);
  }
}

function nameOf(file: string): string {
  return file === '-' ? 'standard input' : file;
}
