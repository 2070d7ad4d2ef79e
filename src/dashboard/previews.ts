import { hash } from 'node:crypto';
import { isDoggedError } from '../errors.js';
import { Preview } from '../inspect/preview.js';
import { textMatching } from '../job/checks.js';
import type { QueueCore } from '../queue/core.js';
import { Refusal } from './refusal.js';

const KEPT_MS = 3_600_000;
const BYTES_A_GATE = 2 ** 16;
const MOST_UNSTORED = 4;

export const previewToken = textMatching(/^[\w-]{22}\.\d{1,5}$/, 'Pass the "preview" that the dry run gave.');

/** An action's result, with the token of its preview if it was a dry run. */
export type WithToken<Result> = Omit<Result, 'preview'> & { preview: string | undefined };

/** Keeps previews in the store, because the confirmation may reach another of the application's processes. */
export class Previews {
  readonly #core: QueueCore;
  /** Those that a full store refused. Removing jobs is how room is made there, so it must still work. */
  readonly #unstored = new Map<string, Preview>();

  constructor(core: QueueCore) {
    this.#core = core;
  }

  async keep<Result extends { preview?: Preview | undefined }>(result: Result): Promise<WithToken<Result>> {
    return { ...result, preview: result.preview && (await this.#save(result.preview)) };
  }

  async load(token: string | undefined): Promise<Preview | undefined> {
    if (token === undefined) return undefined;
    if (this.#unstored.has(token)) return this.#unstored.get(token);
    const store = await this.#core.store();
    const parts: Buffer[] = [];
    for (const key of gatesOf(token)) {
      const [gate] = await store.gates([key]);
      if (!gate)
        throw new Refusal(410, 'The preview has expired, so nothing was done. Close this, and begin again.');
      parts.push(Buffer.from(JSON.parse(gate.state) as string, 'base64'));
    }
    return new Preview(Buffer.concat(parts));
  }

  async #save(preview: Preview): Promise<string> {
    const bytes = preview.toBytes();
    // Named by its content, so that the same jobs previewed again take no more room.
    const token = `${hash('sha256', bytes, 'base64url').slice(0, 22)}.${Math.ceil(bytes.length / BYTES_A_GATE)}`;
    try {
      for (const [index, key] of gatesOf(token).entries()) {
        const part = Buffer.from(bytes.subarray(index * BYTES_A_GATE, (index + 1) * BYTES_A_GATE));
        await this.#core.commit((draft) => draft.write(key, part.toString('base64'), draft.now + KEPT_MS));
      }
    } catch (error) {
      if (!isDoggedError(error)) throw error;
      this.#unstored.set(token, preview);
      if (this.#unstored.size > MOST_UNSTORED)
        this.#unstored.delete(this.#unstored.keys().next().value as string);
    }
    return token;
  }
}

function gatesOf(token: string): string[] {
  return Array.from({ length: Number(token.split('.')[1]) }, (_, index) => `preview/${token}/${index}`);
}
