import { writeSync } from 'node:fs';

/** Linux's PIPE_BUF: a longer write to a pipe can be torn by that of another worker process. */
const ATOMIC_BYTES = 4096;
const MOST_BYTES_A_CHARACTER = 3;
const FULL_PIPE_WAIT_MS = 5;

/** Writes whole lines to a file descriptor, and blocks until they are out, so that a kill loses none. */
export class LineWriter {
  readonly #fd: number;
  readonly #held = Buffer.allocUnsafe(ATOMIC_BYTES);
  #heldBytes = 0;

  constructor(fd: number) {
    this.#fd = fd;
  }

  write(line: string): void {
    this.#add(line);
    this.flush();
  }

  /** The line goes with the next that is written, or else before the event loop turns. */
  writeSoon(line: string): void {
    if (this.#heldBytes === 0) void Promise.resolve().then(() => this.flush());
    this.#add(line);
  }

  flush(): void {
    const length = this.#heldBytes;
    this.#heldBytes = 0;
    this.#send(this.#held, length);
  }

  #add(line: string): void {
    const mostBytes = line.length * MOST_BYTES_A_CHARACTER;
    if (this.#heldBytes + mostBytes > ATOMIC_BYTES) this.flush();
    if (mostBytes > ATOMIC_BYTES) this.#send(Buffer.from(line));
    else this.#heldBytes += this.#held.write(line, this.#heldBytes);
  }

  #send(bytes: Buffer, length = bytes.length): void {
    for (let sent = 0; sent < length; ) {
      try {
        sent += writeSync(this.#fd, bytes, sent, length - sent);
      } catch (error) {
        // With no reader or no room on the disk the lines are lost, and the jobs go on.
        const { code } = error as NodeJS.ErrnoException;
        if (code === 'EPIPE') return;
        if (code !== 'EAGAIN') return process.emitWarning(error as Error);
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_PIPE_WAIT_MS);
      }
    }
  }
}
