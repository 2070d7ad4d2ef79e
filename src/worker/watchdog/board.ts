import { MONOTONIC_OFFSET, monotonicNow } from './monotonic.js';

/** How far an attempt has come. `done`: it completed, and nothing but that fact is left to store. */
const STAGES = ['free', 'running', 'timed_out', 'ended', 'done'] as const;
export type Stage = (typeof STAGES)[number];

export interface BoardEntry {
  id: string;
  stage: Stage;
  /** On the monotonic clock. */
  timeoutAt: number;
}

const ID_BYTES = 256;
const BYTES_A_SLOT = 8 + 4 + 4 + ID_BYTES;
const HEADER_BYTES = 16;
/** Stands for no timeout. A report is JSON, in which Infinity would become null, and so a time long past. */
const AGES_MS = 2 ** 48;

/** The attempts of a process, in memory that the watchdog thread can read while the event loop is blocked. */
export class Board {
  readonly memory: SharedArrayBuffer;
  readonly #pulse: Float64Array;
  readonly #isClosed: Int32Array;
  readonly #timeouts: Float64Array;
  readonly #stages: Int32Array;
  readonly #idLengths: Int32Array;
  readonly #ids: Buffer;
  readonly #freeSlots: number[];

  static withSlots(count: number): Board {
    return new Board(new SharedArrayBuffer(HEADER_BYTES + count * BYTES_A_SLOT));
  }

  constructor(memory: SharedArrayBuffer) {
    const count = (memory.byteLength - HEADER_BYTES) / BYTES_A_SLOT;
    this.memory = memory;
    this.#pulse = new Float64Array(memory, 0, 1);
    this.#isClosed = new Int32Array(memory, 8, 1);
    this.#timeouts = new Float64Array(memory, HEADER_BYTES, count);
    this.#stages = new Int32Array(memory, HEADER_BYTES + count * 8, count);
    this.#idLengths = new Int32Array(memory, HEADER_BYTES + count * 12, count);
    this.#ids = Buffer.from(memory, HEADER_BYTES + count * 16);
    this.#freeSlots = Array.from({ length: count }, (_, slot) => slot);
  }

  /** Called before a handler starts, with its timeout on the clock of `performance.now()`. Gives its slot. */
  add(id: string, timeoutAt: number): number {
    const slot = this.#freeSlots.pop();
    if (slot === undefined) throw new RangeError('The watchdog has no slot left for an attempt.');
    this.#idLengths[slot] = this.#ids.write(id, slot * ID_BYTES, ID_BYTES);
    this.#timeouts[slot] =
      (Number.isFinite(timeoutAt) ? timeoutAt : performance.now() + AGES_MS) + MONOTONIC_OFFSET;
    this.mark(slot, 'running');
    // Once the last report is written, no handler may start that it does not name. The kill ends this wait.
    if (Atomics.load(this.#isClosed, 0) === 1) Atomics.wait(this.#isClosed, 0, 1);
    return slot;
  }

  mark(slot: number, stage: Stage): void {
    Atomics.store(this.#stages, slot, STAGES.indexOf(stage));
  }

  remove(slot: number): void {
    this.mark(slot, 'free');
    this.#freeSlots.push(slot);
  }

  /** Shows that the event loop turns. It is done only while an attempt is overdue. */
  pulse(): void {
    this.#pulse[0] = monotonicNow();
  }

  get lastPulseAt(): number {
    return this.#pulse[0] as number;
  }

  entries(): BoardEntry[] {
    const entries: BoardEntry[] = [];
    for (let slot = 0; slot < this.#stages.length; slot++) {
      const stage = STAGES[Atomics.load(this.#stages, slot)] as Stage;
      if (stage === 'free') continue;
      const id = this.#ids.toString(
        'utf8',
        slot * ID_BYTES,
        slot * ID_BYTES + (this.#idLengths[slot] as number),
      );
      entries.push({ id, stage, timeoutAt: this.#timeouts[slot] as number });
    }
    return entries;
  }

  /** Gives the entries, and lets no more be added. */
  close(): BoardEntry[] {
    Atomics.store(this.#isClosed, 0, 1);
    return this.entries();
  }
}
