import { clearTimeout, setTimeout } from 'node:timers';
import { inCleanContext } from '../async-context.js';
import { DoggedError, isUnavailable } from '../errors.js';
import { formatDuration } from '../job/duration.js';
import { lastError } from '../job/ledger.js';
import { isFinished, openRecord } from '../job/record.js';
import { reviveError } from '../job/stored-error.js';
import type { StoredJob } from '../store/store.js';
import type { QueueCore } from './core.js';

const FIRST_POLL_MS = 2;
const SLOWEST_POLL_MS = 200;

interface Waiter {
  id: string;
  timeout: number;
  since: number;
  nextPollAt: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Waits for jobs to end. All who wait share one read, and each looks less often the longer it has waited. */
export class Waiters {
  readonly #core: QueueCore;
  readonly #waiters = new Set<Waiter>();
  #timer: NodeJS.Timeout | undefined;
  #timerAt = Number.POSITIVE_INFINITY;

  constructor(core: QueueCore) {
    this.#core = core;
    core.onClose.add(() => {
      clearTimeout(this.#timer);
      this.#timerAt = Number.POSITIVE_INFINITY;
      const error = new DoggedError('queue_closed', 'The queue was closed during a wait. The job goes on.');
      for (const waiter of this.#waiters) this.#end(waiter, () => waiter.reject(error));
    });
  }

  /** A `timeout` of 0 is none. */
  wait(id: string, timeout: number): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const now = performance.now();
      this.#waiters.add({ id, timeout, since: now, nextPollAt: now, resolve, reject });
      this.#pollBy(now);
    });
  }

  #pollBy(time: number): void {
    if (time >= this.#timerAt) return;
    clearTimeout(this.#timer);
    this.#timerAt = time;
    this.#timer = setTimeout(() => inCleanContext(() => this.#poll()), Math.max(0, time - performance.now()));
  }

  #poll(): void {
    this.#timerAt = Number.POSITIVE_INFINITY;
    const now = performance.now();
    const due: Waiter[] = [];
    for (const waiter of this.#waiters) {
      const isLate = waiter.timeout > 0 && now >= waiter.since + waiter.timeout;
      if (waiter.nextPollAt <= now + FIRST_POLL_MS) due.push(waiter);
      else if (isLate) this.#end(waiter, () => waiter.reject(timedOut(waiter)));
      else this.#pollBy(Math.min(waiter.nextPollAt, now + SLOWEST_POLL_MS));
    }
    for (const waiter of due) waiter.nextPollAt = Number.POSITIVE_INFINITY;
    if (due.length === 0) return;
    // The timer goes on during the read, so that a store that does not answer cannot outlast a timeout.
    this.#pollBy(now + SLOWEST_POLL_MS);
    void this.#read(due);
  }

  async #read(due: readonly Waiter[]): Promise<void> {
    try {
      const found = await (await this.#core.store()).get([...new Set(due.map((waiter) => waiter.id))]);
      const jobs = new Map(found.map((job) => [job.id, job]));
      for (const waiter of due) this.#answer(waiter, jobs.get(waiter.id));
    } catch (error) {
      if (!isUnavailable(error)) for (const waiter of due) this.#end(waiter, () => waiter.reject(error));
    }
    const now = performance.now();
    for (const waiter of due.filter((each) => this.#waiters.has(each))) {
      const waited = now - waiter.since;
      if (waiter.timeout > 0 && waited >= waiter.timeout)
        this.#end(waiter, () => waiter.reject(timedOut(waiter)));
      else {
        waiter.nextPollAt = now + Math.min(Math.max(waited / 5, FIRST_POLL_MS), SLOWEST_POLL_MS);
        this.#pollBy(waiter.nextPollAt);
      }
    }
  }

  #answer(waiter: Waiter, job: StoredJob | undefined): void {
    // It may still be in SQS.
    if (!job && this.#core.sqs()) return;
    const holder = job?.state === 'deleted' ? openRecord(job).envelope.duplicateOf : undefined;
    if (holder !== undefined) {
      waiter.id = holder;
      return;
    }
    if (!job || job.state === 'forgotten') this.#end(waiter, () => waiter.reject(jobNotFound(waiter.id)));
    else if (job.state === 'completed') {
      const { result = '' } = openRecord(job).ledger;
      this.#end(waiter, () => waiter.resolve((async () => this.#core.config.codec.decode(result))()));
    } else if (isFinished(job.state)) this.#end(waiter, () => waiter.reject(didNotComplete(job)));
  }

  #end(waiter: Waiter, answer: () => void): void {
    if (!this.#waiters.delete(waiter)) return;
    answer();
    if (this.#waiters.size > 0) return;
    clearTimeout(this.#timer);
    this.#timerAt = Number.POSITIVE_INFINITY;
  }
}

function jobNotFound(id: string): DoggedError {
  return new DoggedError(
    'job_not_found',
    `There is no job with the id ${JSON.stringify(id)}. Check the id; a finished job is kept only as long as "history" says.`,
  );
}

function timedOut({ id, timeout }: Waiter): DoggedError {
  const message = `Job ${id} did not end within ${formatDuration(timeout)}. It is still queued: wait again, or cancel it.`;
  return new DoggedError('wait_timed_out', message);
}

function didNotComplete(job: StoredJob): DoggedError {
  const { envelope, ledger } = openRecord(job);
  const error = lastError(ledger);
  const what =
    job.state === 'failed'
      ? `failed (${ledger.cause})${error ? `: ${error.message}` : '.'}`
      : `was ${job.state}.`;
  const message = `Job "${envelope.name}" (${job.id}) ${what}`;
  return new DoggedError('job_did_not_complete', message, error && { cause: reviveError(error) });
}
