import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate, setTimeout } from 'node:timers';
import { inCleanContext } from '../async-context.js';
import type { JobRecord } from '../job/record.js';
import { storeError } from '../job/stored-error.js';
import type { Attempt, Conclusion } from '../worker/attempt.js';
import { LONGEST_TIMER_MS, TIME_TO_YIELD_MS } from '../worker/timeouts.js';
import { Board } from '../worker/watchdog/board.js';
import { CURRENT_JOB } from '../worker/watchdog/protocol.js';
import type { LeaseListener, Watchdog } from '../worker/watchdog/watchdog.js';
import { type Surroundings, Worker, type WorkerParts } from '../worker/worker.js';
import { onSupervisor, tellSupervisor } from './channel.js';
import type { RetireReason, Start } from './messages.js';

/** How far two processes' readings of the store's clock may differ. */
const CLOCK_ERROR_MS = 2000;
const MEMORY_CHECK_EVERY_MS = 20;

/** A worker in a process of its own, which is given up and replaced when anything in it goes wrong. */
export class Supervised implements Surroundings, LeaseListener {
  readonly worker: Worker;
  readonly board: Board;
  readonly runAlone: Surroundings['runAlone'];
  readonly #start: Start;
  readonly #watchdog: Watchdog;
  readonly #currentJob = new AsyncLocalStorage<string>();
  readonly #slots = new Map<Attempt, number>();
  readonly #handedOver = new Map<string, (wasTaken: boolean) => void>();
  #retiredFor: RetireReason | undefined;
  #restartAt: number | undefined;
  #hasRunJobs = false;
  #isDoomed = false;
  #isKillNear = false;
  #memoryCheckedAt = Number.NEGATIVE_INFINITY;

  constructor(parts: Omit<WorkerParts, 'surroundings'>, start: Start, watchdog: Watchdog) {
    const { concurrency } = parts.settings;
    this.#start = start;
    this.#watchdog = watchdog;
    this.worker = new Worker({ ...parts, surroundings: this });
    // An attempt stays on the board until its outcome is stored, and each lane can be carrying a full load.
    this.board = Board.withSlots(concurrency * (parts.store.lanes + 2));
    this.runAlone = concurrency > 1 ? (job) => this.#handOver(job) : undefined;

    Reflect.set(globalThis, Symbol.for(CURRENT_JOB), () => this.#currentJob.getStore());
    onSupervisor('interrupt', () => this.#expectKill());
    onSupervisor('returned', ({ id, wasTaken }) => {
      this.#handedOver.get(id)?.(wasTaken);
      this.#handedOver.delete(id);
    });
    onSupervisor('adopt', ({ job }) => {
      void this.worker.adopt(job).then((wasTaken) => tellSupervisor({ type: 'ran_alone', wasTaken }));
    });
  }

  run(attempt: Attempt): Promise<Conclusion> {
    const { id } = attempt.job.stored;
    const slot = this.board.add(id, attempt.timeoutAt);
    this.#slots.set(attempt, slot);
    this.#hasRunJobs = true;
    return this.#currentJob.run(id, () => attempt.run());
  }

  onEnded(attempt: Attempt, { attempt: { outcome }, result, followUps }: Conclusion): void {
    const isPlain = outcome === 'completed' && result === undefined && !followUps;
    this.board.mark(this.#slots.get(attempt) as number, isPlain ? 'done' : 'ended');
    if (this.#isKillNear) setImmediate(() => this.#handOverOutcomes());
    if (this.#start.memoryLimit > 0) this.#checkMemory();
  }

  onDelivered(attempt: Attempt): void {
    this.board.remove(this.#slots.get(attempt) as number);
    this.#slots.delete(attempt);
  }

  onOverdue(attempt: Attempt, now: number): void {
    this.board.pulse();
    if (attempt.abortedFor === 'timed_out') this.board.mark(this.#slots.get(attempt) as number, 'timed_out');
    const hasOutstayed = ({ abortedAt, timeoutAt }: Attempt): boolean =>
      now >= Math.max(abortedAt, timeoutAt) + TIME_TO_YIELD_MS;
    if (!hasOutstayed(attempt)) return;
    if (!this.#isDoomed) this.#doom(attempt);
    if (this.worker.hasDeliveredAll && [...this.worker.running].every(hasOutstayed))
      this.#watchdog.kill('timeout');
  }

  onTaken(): void {
    if (Number.isFinite(this.#start.request.maxJobs)) void tellSupervisor({ type: 'taken' });
  }

  onRestart(at: number): void {
    const age = this.worker.core.now() - at;
    // A request that lies ahead was made before the clock was set back, and would restart every new process.
    const isSinceStart = age > -CLOCK_ERROR_MS && age < process.uptime() * 1000;
    if (this.#restartAt === undefined ? isSinceStart : at !== this.#restartAt) this.retire('restart');
    this.#restartAt = at;
  }

  onLeaseInDoubt(isInDoubt: boolean): void {
    this.worker.hold(isInDoubt);
    if (isInDoubt) this.#expectKill();
    else this.#isKillNear = false;
  }

  onRetired(): void {
    // The watchdog may be what has ended, so the process does not rely on it alone.
    setTimeout(() => process.kill(-process.pid, 'SIGKILL'), TIME_TO_YIELD_MS);
    this.worker.interrupt();
    this.#watchdog.kill('lease');
  }

  /** The async context may name the wrong job, so the error settles none. */
  onUncaught(error: unknown): void {
    const message = 'An error was thrown outside any handler. The process finishes its jobs and is replaced.';
    inCleanContext(() => {
      this.worker.core.log.error({ worker: this.worker.id, error: storeError(error) }, message);
      this.retire('uncaught_error');
    });
  }

  retire(reason: RetireReason): void {
    if (this.#retiredFor === reason) return;
    this.#retiredFor = reason;
    this.worker.stop();
    void tellSupervisor({ type: 'retiring', reason, hasRunJobs: this.#hasRunJobs });
  }

  #doom(attempt: Attempt): void {
    this.#isDoomed = true;
    this.worker.core.log.warn(
      attempt.fields,
      'The handler runs on past its timeout, so its process is replaced and killed.',
    );
    this.retire('timeout');
    const { grace } = this.#start.request;
    const isOverdue = ({ timeoutAt }: Attempt): boolean => timeoutAt <= performance.now();
    // Its neighbours are aborted shortly before the kill. If it has ended by then, they keep all of their time.
    setTimeout(
      () => {
        this.#isDoomed = [...this.worker.running].some(isOverdue);
        if (!this.#isDoomed) return;
        this.#expectKill();
        setTimeout(() => this.#watchdog.kill('timeout'), Math.min(grace, TIME_TO_YIELD_MS));
      },
      Math.min(grace - TIME_TO_YIELD_MS, LONGEST_TIMER_MS),
    );
  }

  #expectKill(): void {
    this.#isKillNear = true;
    this.worker.interrupt();
    this.#handOverOutcomes();
  }

  #handOverOutcomes(): void {
    void tellSupervisor({ type: 'undelivered', settlements: this.worker.undelivered });
  }

  #handOver(job: JobRecord): Promise<boolean> {
    void tellSupervisor({ type: 'run_alone', job });
    return new Promise((returned) => this.#handedOver.set(job.stored.id, returned));
  }

  #checkMemory(): void {
    const now = performance.now();
    if (now < this.#memoryCheckedAt + MEMORY_CHECK_EVERY_MS || this.#retiredFor) return;
    this.#memoryCheckedAt = now;
    const used = process.memoryUsage.rss();
    if (used <= this.#start.memoryLimit) return;
    const megabytes = Math.round(used / 2 ** 20);
    this.worker.core.log.info(
      { worker: this.worker.id },
      `The process uses ${megabytes} MB, over --memory, and is replaced.`,
    );
    this.retire('memory');
  }
}
