import { clearInterval, clearTimeout, setInterval, setTimeout } from 'node:timers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { inCleanContext } from '../async-context.js';
import { DoggedError, isLocked, messageOf } from '../errors.js';
import { CONTROL_GATE, type Control, controlOf } from '../gates/control.js';
import type { Outgoing } from '../job/outgoing.js';
import { type CommitOptions, commitSteps } from '../queue/commit-steps.js';
import type { Step } from '../queue/draft.js';
import type { Logger } from '../queue/logger.js';
import { pauseAfterFailure } from '../queue/patience.js';
import { storeWriter } from '../queue/store-writer.js';
import { Turns } from '../queue/turns.js';
import { runScript } from '../store/script.js';
import type { Claims, Commit, CommitResult, Store, StoredJob } from '../store/store.js';
import { LONGEST_TIMER_MS } from './timeouts.js';
import { type ServedQueue, Wants } from './wants.js';

const CONTROL_CHECK_MS = 100;
const LONGEST_CONTROL_GAP_MS = 1000;
const ALONE_AFTER_CONFLICT = 100;

/** A change that goes with the next exchange. */
export interface Task<T = unknown> {
  step: Step<T>;
  done(result: T): void;
  /** The lease was lost first. */
  dropped(error: Error): void;
}

export interface LoopOwner {
  readonly id: string;
  /** How many more jobs could start now. */
  room(): number;
  onClaims(jobs: readonly StoredJob[]): void;
  onControl(control: Control): void;
  onQueued(jobs: readonly Outgoing[]): void;
  /** Nothing is left to send or on its way. */
  onQuiet(): void;
  onRetired(): void;
}

export interface LoopSettings {
  queues: readonly ServedQueue[];
  concurrency: number;
  /** The poll behind the wake-ups. */
  sleep: number;
}

interface Lane {
  index: number;
  number: number;
  tasks: readonly Task[];
}

/** A worker's talk with the store: each exchange delivers what has finished and claims what can start. */
export class ExchangeLoop {
  readonly #store: Store;
  readonly #owner: LoopOwner;
  readonly #settings: LoopSettings;
  readonly #log: Logger;
  readonly #lanes: readonly Lane[];
  readonly #freeLanes: Lane[];
  /** For the tasks of an exchange that met an application's lock, one at a time, so that the others can go on. */
  readonly #asideLane: Lane;
  readonly #aside: Task[] = [];
  readonly #commitOptions: CommitOptions = {
    cache: new Map(),
    onQueued: (jobs) => this.#owner.onQueued(jobs),
  };
  readonly #turns = new Turns();
  #tasks: Task[] = [];
  #wants = new Wants([]);
  #paused: readonly string[] = [];
  #controlVersion: string | undefined;
  /** Slots that exchanges in flight have asked to fill. */
  #asked = 0;
  #hasBacklog = false;
  #isWoken = true;
  #isPumpDue = false;
  /** Exchanges that need the same gate only make each other start again, so after a conflict they go one at a time. */
  #exchangesAlone = 0;
  #isFailing = false;
  #hasEnded = false;
  #dueTimer: NodeJS.Timeout | undefined;
  #controlTimer: NodeJS.Timeout | undefined;
  #stopListening: (() => void) | undefined;

  constructor(store: Store, owner: LoopOwner, settings: LoopSettings, log: Logger) {
    this.#store = store;
    this.#owner = owner;
    this.#settings = settings;
    this.#log = log;
    const lanes = Math.min(store.lanes, Math.floor(settings.concurrency / (store.leastShare ?? 1)) || 1);
    this.#lanes = Array.from({ length: lanes }, (_, index) => ({ index, number: 0, tasks: [] }));
    this.#freeLanes = [...this.#lanes];
    this.#asideLane = { index: store.lanes, number: 0, tasks: [] };
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  get isQuiet(): boolean {
    return this.#tasks.length + this.#asideCount === 0 && this.#freeLanes.length === this.#lanes.length;
  }

  /** Whether the last look found nothing more to claim, and nothing has happened since. */
  get isDrained(): boolean {
    return this.#wants.isEmpty || !(this.#hasBacklog || this.#isWoken);
  }

  /** Whether the last look filled every slot that it asked for. */
  get hasBacklog(): boolean {
    return this.#hasBacklog;
  }

  isPaused(queue: string): boolean {
    return this.#paused.includes(queue);
  }

  get undelivered(): Task[] {
    return [this.#asideLane, ...this.#lanes].flatMap((lane) => lane.tasks).concat(this.#aside, this.#tasks);
  }

  get #asideCount(): number {
    return this.#aside.length + this.#asideLane.tasks.length;
  }

  async start(): Promise<void> {
    await this.#untilAnswered(() => this.#readControl());
    const { queues, sleep } = this.#settings;
    const stopWatching = this.#store.watch(
      queues.map((queue) => queue.name),
      () => this.#wake(),
    );
    const timers = [
      setInterval(() => this.#wake(), Math.min(sleep, LONGEST_TIMER_MS)),
      setInterval(() => sleep > LONGEST_CONTROL_GAP_MS && this.#checkControlSoon(), LONGEST_CONTROL_GAP_MS),
    ];
    this.#stopListening = () => {
      stopWatching();
      for (const timer of timers) clearInterval(timer);
    };
    this.pumpSoon();
  }

  /** Drops what is not delivered yet. */
  end(): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#stopListening?.();
    clearTimeout(this.#dueTimer);
    clearTimeout(this.#controlTimer);
    for (const task of this.#aside.splice(0).concat(this.#tasks.splice(0))) task.dropped(this.#leaseLost());
  }

  submit<T>(task: Task<T>): void {
    if (this.#hasEnded) return task.dropped(this.#leaseLost());
    this.#tasks.push(task as Task);
    this.pumpSoon();
  }

  /** At the end of this turn of the event loop, so that all that finishes in it shares an exchange. */
  pumpSoon(): void {
    if (this.#isPumpDue) return;
    this.#isPumpDue = true;
    this.#turns.atEnd(this.#pumpForAll);
  }

  /** If every job has ended by then, there is nothing to wait for. */
  #pumpAfterAnswer(): void {
    if (this.#isPumpDue) return;
    this.#isPumpDue = true;
    this.#turns.afterAnswer(this.#pumpForAll, () => this.#owner.room() >= this.#settings.concurrency);
  }

  // The pump may have been asked for by a handler, or by a request whose dispatch woke the worker.
  readonly #pumpForAll = (): void => inCleanContext(() => this.#pump());

  #wake(): void {
    this.#isWoken = true;
    if (this.#room() > 0) this.pumpSoon();
    // A full or paused worker makes no exchange, and must still hear of a cancel or a resume.
    else this.#checkControlSoon();
  }

  #room(): number {
    return this.#wants.isEmpty ? 0 : Math.max(0, this.#owner.room() - this.#asked - this.#asideCount);
  }

  #pump(): void {
    this.#isPumpDue = false;
    const unused = this.#exchangesAlone > 0 ? this.#lanes.length - 1 : 0;
    const share = Math.ceil(this.#settings.concurrency / (this.#lanes.length - unused));
    while (!this.#hasEnded && this.#freeLanes.length > unused) {
      const limit = Math.min(this.#room(), share);
      if (this.#tasks.length === 0 && (limit === 0 || this.isDrained)) break;
      const lane = this.#freeLanes.pop() as Lane;
      lane.tasks = this.#tasks.splice(0, this.#freeLanes.length > unused ? share : this.#tasks.length);
      this.#isWoken = limit === 0;
      void this.#exchange(lane, limit);
    }
    if (this.#aside.length > 0 && this.#asideLane.tasks.length === 0) {
      this.#asideLane.tasks = this.#aside.splice(0, 1);
      void this.#exchange(this.#asideLane, 0);
    }
    if (this.isQuiet && !this.#hasEnded) this.#owner.onQuiet();
  }

  async #exchange(lane: Lane, limit: number): Promise<void> {
    const { tasks } = lane;
    const steps = tasks.map((task) => task.step);
    let claims: Claims | undefined;
    const writer = storeWriter(
      this.#store,
      (call) => this.#untilAnswered(call),
      (commit) => this.#send(lane, commit, limit, (claimed) => (claims = claimed)),
    );
    this.#asked += limit;
    let results: unknown[] | undefined;
    let lock: Error | undefined;
    try {
      results = await this.#untilAnswered(
        async () => runScript(commitSteps(steps, writer, this.#store, this.#commitOptions)),
        'or_locked',
      );
    } catch (error) {
      if (isLocked(error)) lock = error;
      else for (const task of tasks) task.dropped(error as Error);
    }
    // Lanes that leave together come back together, and the store and the worker would then only take turns.
    if (this.#isPumpDue && this.#lanes.length > 1) await nextTurn();
    this.#asked -= limit;
    lane.tasks = [];
    if (lane !== this.#asideLane) this.#freeLanes.push(lane);
    if (lock) return this.#setAside(tasks, lane, lock);
    if (!results || !claims) return;

    this.#pumpAfterAnswer();
    for (const [index, task] of tasks.entries()) task.done(results[index]);
    if (limit > 0) this.#expectMore(claims, limit);
    this.#owner.onClaims(claims.jobs);
  }

  #setAside(tasks: readonly Task[], from: Lane, lock: Error): void {
    if (this.#hasEnded) return tasks.forEach((task) => task.dropped(this.#leaseLost()));
    if (from !== this.#asideLane)
      this.#log.warn({ worker: this.#owner.id }, `${lock.message} The jobs that need the lock wait for it.`);
    this.#aside.push(...tasks);
    this.#wake();
    this.pumpSoon();
  }

  // After a lost reply the very same exchange is sent again, and the store answers as it did the first time.
  async #send(
    lane: Lane,
    commit: Commit,
    asked: number,
    onClaims: (claims: Claims) => void,
  ): Promise<CommitResult> {
    const limit = this.#wants.isEmpty ? 0 : asked;
    if (this.#exchangesAlone > 0) this.#exchangesAlone--;
    const { gates, moves, inserts, wakes, wakeWatchers } = commit;
    // biome-ignore format: the commit, spelt out because a spread is slow here
    const exchange = {
      gates, moves, inserts, wakes, wakeWatchers,
      worker: this.#owner.id,
      lane: lane.index,
      number: ++lane.number,
      guard: { key: CONTROL_GATE, expected: this.#controlVersion ?? '' },
      wants: limit > 0 ? this.#wants.next(limit) : [],
      limit,
    };
    const result = await this.#untilAnswered(() => this.#store.exchange(exchange), 'or_locked');
    if (typeof result === 'object') {
      const isWhole = limit === 0 || this.#wants.learnFrom(exchange.wants, result.jobs, limit);
      if (!isWhole && result.jobs.length < limit) this.#isWoken = true;
      onClaims(result);
      return 'applied';
    }
    if (result === 'retired') {
      this.end();
      this.#owner.onRetired();
      throw this.#leaseLost();
    }
    if (result === 'stale_gate') {
      this.#exchangesAlone = ALONE_AFTER_CONFLICT;
      await this.#untilAnswered(() => this.#readControl());
    }
    return result;
  }

  #expectMore({ jobs, nextDueAt }: Claims, limit: number): void {
    this.#hasBacklog = jobs.length >= limit;
    if (this.#hasBacklog || nextDueAt === null || this.#hasEnded) return;
    const delay = nextDueAt - this.#store.now();
    clearTimeout(this.#dueTimer);
    if (delay <= 0 && jobs.length > 0) this.#hasBacklog = true;
    else this.#dueTimer = setTimeout(() => this.#wake(), Math.min(Math.max(delay, 1), LONGEST_TIMER_MS));
  }

  #checkControlSoon(): void {
    if (this.#hasEnded) return;
    this.#controlTimer ??= setTimeout(() => {
      // A failure here is met again, and reported, by the next exchange or heartbeat.
      void this.#readControl()
        .catch(() => {})
        .then(() => (this.#controlTimer = undefined));
    }, CONTROL_CHECK_MS);
  }

  async #readControl(): Promise<void> {
    const [gate] = await this.#store.gates([CONTROL_GATE]);
    if ((gate?.version ?? '') === this.#controlVersion || this.#hasEnded) return;
    this.#controlVersion = gate?.version ?? '';
    const control = controlOf(gate);
    this.#paused = control.paused;
    this.#wants = new Wants(this.#settings.queues.filter((queue) => !control.paused.includes(queue.name)));
    this.#isWoken = true;
    this.#owner.onControl(control);
    this.pumpSoon();
  }

  // An outcome is never given up, whatever the error: a full disk may be emptied, and a password set right.
  async #untilAnswered<T>(call: () => Promise<T>, until?: 'or_locked'): Promise<T> {
    for (let failures = 1; !this.#hasEnded; failures++) {
      try {
        const answer = await call();
        if (this.#isFailing) this.#log.info({ worker: this.#owner.id }, 'The store answers again.');
        this.#isFailing = false;
        return answer;
      } catch (error) {
        if (this.#hasEnded) break;
        // After any other failure an earlier copy may have been applied, so the same call must be made again.
        if (until && failures === 1 && isLocked(error)) throw error;
        if (!this.#isFailing)
          this.#log.warn({ worker: this.#owner.id }, `${messageOf(error)} The worker keeps trying.`);
        this.#isFailing = true;
      }
      await pauseAfterFailure(failures);
    }
    throw this.#leaseLost();
  }

  #leaseLost(): DoggedError {
    return new DoggedError(
      'attempt_ended',
      `Worker ${this.#owner.id} has ended or lost its lease, so nothing was stored.`,
    );
  }
}
