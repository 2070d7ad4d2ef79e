import { setTimeout } from 'node:timers';
import { cleanScope, inCleanContext, trackPromises } from '../async-context.js';
import type { Control } from '../gates/control.js';
import { Counters } from '../inspect/metrics/counters.js';
import type { Ledger } from '../job/ledger.js';
import type { Outgoing } from '../job/outgoing.js';
import { type JobRecord, openRecord } from '../job/record.js';
import { overlay, type Rules, type RuleValues } from '../job/rules.js';
import { putBack, stay } from '../job/transition.js';
import type { QueueCore } from '../queue/core.js';
import type { Step } from '../queue/draft.js';
import type { KnownJob } from '../queue/registry.js';
import { moved, moveJob, type Settlement } from '../queue/steps.js';
import type { JobTicket } from '../queue/tickets.js';
import type { Intake } from '../sqs/intake.js';
import type { Store, StoredJob } from '../store/store.js';
import { traceAttempt } from '../telemetry/tracing.js';
import { Attempt, type AttemptHost, type Conclusion } from './attempt.js';
import { Delivery } from './delivery.js';
import { ExchangeLoop, type LoopOwner, type LoopSettings } from './exchange-loop.js';
import { needsGates, passGates, withExcuses } from './gatekeeper.js';
import { refusalOf, settlementOf } from './settlement.js';
import { Timeouts } from './timeouts.js';

export interface WorkerSettings extends LoopSettings {
  /** Rules for jobs that set none of their own. */
  flags: Partial<RuleValues>;
  /** It stops after taking this many jobs. */
  maxJobs: number;
  stopWhenEmpty: boolean;
  /** How long a slot stays empty after a job. */
  rest: number;
}

/** What differs between a supervised process, a worker in the application's process, and the test kit. */
export interface Surroundings {
  /** Runs the attempt, and gives what `attempt.run()` gives. */
  run?(attempt: Attempt): Promise<Conclusion>;
  onEnded?(attempt: Attempt, conclusion: Conclusion): void;
  /** The attempt's outcome is stored, or never will be. */
  onDelivered?(attempt: Attempt): void;
  /** Has another process run the job. Resolves when that is over, with false if the job may not have been taken. */
  readonly runAlone?: ((job: JobRecord) => Promise<boolean>) | undefined;
  /** Called again and again while the attempt runs on past its timeout. */
  onOverdue(attempt: Attempt, now: number): void;
  onTaken?(): void;
  /** `dogged restart` was last run at this time. */
  onRestart?(at: number): void;
  onRetired(): void;
}

interface Admitted {
  job: JobRecord;
  known: KnownJob;
  rules: Rules;
  tickets?: readonly JobTicket[] | undefined;
}

export type FinishReason = 'stopped' | 'empty' | 'max_jobs';

export interface WorkerParts {
  core: QueueCore;
  store: Store;
  /** Registered with the store already. */
  id: string;
  context: unknown;
  jobs: ReadonlyMap<string, KnownJob>;
  settings: WorkerSettings;
  surroundings: Surroundings;
}

/** Takes jobs while it has room, runs them, and delivers their outcomes. */
export class Worker implements AttemptHost, LoopOwner {
  readonly core: QueueCore;
  readonly id: string;
  readonly context: unknown;
  readonly counters: Counters;
  readonly running = new Set<Attempt>();
  /** Resolves when it takes no more jobs, runs none, and has delivered every outcome. */
  readonly finished: Promise<FinishReason>;
  readonly #parts: WorkerParts;
  readonly #loop: ExchangeLoop;
  readonly #timeouts: Timeouts;
  readonly #cancelled = new Set<string>();
  /** Slots in use: by a handler, a job that runs alone, or a rest. */
  #busy = 0;
  #intake: Intake | undefined;
  #jobsLeft: number;
  #isHeld = false;
  #stopError: Error | undefined;
  #onIdle: (() => void) | undefined;
  #finish: (reason: FinishReason) => void = () => {};

  constructor(parts: WorkerParts) {
    const { core, store, id, context, settings, surroundings } = parts;
    this.core = core;
    this.id = id;
    this.context = context;
    this.counters = new Counters(store, core.log);
    this.#parts = parts;
    this.#jobsLeft = settings.maxJobs;
    this.#loop = new ExchangeLoop(store, this, settings, core.log);
    this.#timeouts = new Timeouts(this.running, (attempt, now) => surroundings.onOverdue(attempt, now));
    this.finished = new Promise((resolve) => (this.#finish = resolve));
  }

  async start(): Promise<void> {
    trackPromises();
    const { store, settings } = this.#parts;
    const sqs = await this.core.sqs();
    await this.#loop.start();
    this.#intake = sqs?.intake({ owner: this, loop: this.#loop, store, settings });
  }

  /** Takes no more jobs, and tells those that run. */
  stop(): void {
    this.#stopError ??= Object.assign(new Error('The worker is stopping.'), { name: 'AbortError' });
    for (const attempt of this.running) attempt.stopping.abort(this.#stopError);
    this.#loop.pumpSoon();
  }

  interrupt(): void {
    for (const attempt of this.running) attempt.abort('interrupted');
  }

  /** While its lease is in doubt, a worker starts nothing. */
  hold(isHeld: boolean): void {
    this.#isHeld = isHeld;
    this.#loop.pumpSoon();
  }

  /** Ends it now, whatever is running or undelivered. */
  abandon(): void {
    this.#end('stopped');
  }

  get hasDeliveredAll(): boolean {
    return this.#loop.isQuiet;
  }

  get undelivered(): Settlement[] {
    return this.#loop.undelivered.flatMap((task) => (task instanceof Delivery ? [task.current()] : []));
  }

  /** Takes over a job that another worker has claimed, and resolves when it is done with it. */
  async adopt(job: JobRecord): Promise<boolean> {
    this.#busy++;
    const takeOver = { ...stay(job, job.ledger), holder: this.id, at: this.core.now() };
    const isTaken = await this.commit((draft) => moveJob(draft, job, takeOver)).catch(() => false);
    this.#busy--;
    if (isTaken) this.#take([moved(job, takeOver)]);
    if (!this.#loop.hasEnded) await new Promise<void>((idle) => (this.#onIdle = idle));
    return isTaken;
  }

  /** Decides on attempts that the supervisor has recorded, without waiting for a free slot to claim them. */
  decideRecorded(jobs: readonly StoredJob[]): void {
    for (const job of jobs.map(openRecord)) {
      const known = this.#parts.jobs.get(job.envelope.name);
      const settlement =
        known && job.ledger.undecided && refusalOf(this.core, job, known, rulesOf(job, known));
      if (settlement) this.deliver(settlement);
    }
  }

  deliver(settlement: Settlement, attempt?: Attempt): void {
    const onDelivered =
      attempt && this.#parts.surroundings.onDelivered?.bind(this.#parts.surroundings, attempt);
    this.#loop.submit(new Delivery(this, settlement, this.#cancelled, onDelivered));
  }

  commit<T>(step: Step<T>): Promise<T> {
    return new Promise((done, dropped) => this.#loop.submit({ step, done, dropped }));
  }

  async save(job: JobRecord, ledger: Ledger): Promise<JobRecord | undefined> {
    const transition = stay(job, ledger);
    return (await this.commit((draft) => moveJob(draft, job, transition)))
      ? moved(job, transition)
      : undefined;
  }

  onStart(attempt: Attempt): void {
    this.core.events.started(attempt.job, attempt.number, this.id, attempt.startedAt);
  }

  get isTaking(): boolean {
    return !this.#stopError && this.#jobsLeft > 0;
  }

  room(): number {
    if (this.#stopError || this.#isHeld) return 0;
    return Math.min(this.#parts.settings.concurrency - this.#busy, this.#jobsLeft);
  }

  onClaims(jobs: readonly StoredJob[]): void {
    const records = jobs.map(openRecord);
    this.#take(records);
    this.#intake?.onClaims(records);
  }

  onControl({ cancelled, restartAt }: Control): void {
    this.#cancelled.clear();
    for (const id of cancelled) this.#cancelled.add(id);
    for (const attempt of this.running)
      if (this.#cancelled.has(attempt.job.stored.id)) attempt.abort('cancelled');
    this.#parts.surroundings.onRestart?.(restartAt);
  }

  onQueued(jobs: readonly Outgoing[]): void {
    this.core.commitOptions.onQueued?.(jobs);
  }

  onQuiet(): void {
    this.#intake?.offer(this.#busy === 0);
    if (this.#busy > 0) return;
    this.#onIdle?.();
    if (this.#intake?.isBusy) return;
    if (this.#jobsLeft <= 0) this.#end('max_jobs');
    else if (this.#stopError) this.#end('stopped');
    else if (this.#parts.settings.stopWhenEmpty && this.#loop.isDrained) this.#end('empty');
  }

  onRetired(): void {
    this.#parts.surroundings.onRetired();
  }

  /** Frees the slot of an attempt whose handler has ended, or is given up for stuck. */
  release(attempt: Attempt): boolean {
    if (!this.running.delete(attempt)) return false;
    const { rest } = this.#parts.settings;
    if (rest > 0 && this.#jobsLeft > 0 && !this.#stopError) setTimeout(() => this.#free(), rest);
    else this.#free();
    return true;
  }

  // All are sorted out before any starts, since the first handler may block the event loop or end the process.
  #take(jobs: readonly JobRecord[]): void {
    for (const admitted of jobs.map((job) => this.#admit(job))) {
      // Each starts on an empty stack, since every frame below a handler makes its errors cost more.
      if (admitted) void Promise.resolve(admitted).then(this.#run);
    }
  }

  /** Gives the job if it is to start here and now. */
  #admit(job: JobRecord): Admitted | void {
    const { jobs, surroundings } = this.#parts;
    if (!this.#mayStart(job)) return this.#putBack(job);
    const known = jobs.get(job.envelope.name);
    const rules = known && rulesOf(job, known);
    const refusal = refusalOf(this.core, job, known, rules);
    // As in Laravel, a job that fails without running counts as taken. One that only goes back to wait does not.
    const hasFailed = refusal?.transition.state === 'failed';
    if (!refusal || hasFailed) this.#jobsLeft--;
    if (hasFailed) surroundings.onTaken?.();
    if (refusal || !known || !rules) return this.deliver(refusal as Settlement);

    this.#busy++;
    if (surroundings.runAlone && (rules.isolate || job.ledger.alone)) {
      surroundings.onTaken?.();
      void surroundings.runAlone(job).then((wasTaken) => {
        if (!wasTaken) this.#putBack(job);
        this.#free();
      });
    } else if (needsGates(job, known)) {
      void this.#runIfPassed(job, known, rules);
    } else {
      return { job, known, rules };
    }
  }

  async #runIfPassed(job: JobRecord, known: KnownJob, rules: Rules): Promise<void> {
    const passed = await inCleanContext(() => passGates(this, job, known)).catch(() => undefined);
    if (passed && !('transition' in passed))
      return this.#run({ job: passed.job, known, rules, tickets: passed.tickets });
    if (passed) this.deliver(passed);
    this.#freeUnused();
  }

  #mayStart({ stored }: JobRecord): boolean {
    return !this.#stopError && !this.#isHeld && !this.#loop.hasEnded && !this.#cancelled.has(stored.id);
  }

  readonly #run = ({ job, known, rules, tickets }: Admitted): void => {
    if (!this.#mayStart(job)) {
      this.#putBack(job);
      return this.#freeUnused();
    }
    const { surroundings } = this.#parts;
    surroundings.onTaken?.();
    const attempt = new Attempt(job, known, rules, this);
    this.running.add(attempt);
    this.#timeouts.checkBy(attempt.timeoutAt);
    if (this.#stopError) attempt.stopping.abort(this.#stopError);
    const run = surroundings.run?.bind(surroundings, attempt) ?? attempt.run.bind(attempt);
    // Not through inCleanContext, whose frames would be in every error of the handler.
    const scope = cleanScope();
    const running =
      scope.runInAsyncScope(traceAttempt, undefined, attempt, run) ?? scope.runInAsyncScope(run);
    void running.then((conclusion) => {
      // After an error, the job's backoff, failWhen and breakers are asked.
      if (conclusion.attempt.error) inCleanContext(() => this.#conclude(attempt, conclusion, tickets));
      else this.#conclude(attempt, conclusion, tickets);
    });
  };

  #conclude(attempt: Attempt, conclusion: Conclusion, tickets: Admitted['tickets']): void {
    this.#parts.surroundings.onEnded?.(attempt, conclusion);
    if (tickets && conclusion.attempt.error)
      attempt.job = withExcuses(this.core, attempt.job, tickets, conclusion.thrown);
    if (this.release(attempt)) this.deliver(settlementOf(attempt, conclusion), attempt);
  }

  #putBack(job: JobRecord): void {
    this.deliver({ job, transition: putBack(job, job.ledger, this.core.now()) });
  }

  /** Frees the slot of a job that did not start after all. */
  #freeUnused(): void {
    this.#jobsLeft++;
    this.#free();
  }

  #free(): void {
    this.#busy--;
    this.#loop.pumpSoon();
  }

  #end(reason: FinishReason): void {
    this.#intake = undefined;
    this.#jobsLeft = Number.NEGATIVE_INFINITY;
    this.#loop.end();
    this.#timeouts.stop();
    this.#onIdle?.();
    void this.counters.close().then(() => this.#finish(reason));
  }
}

function rulesOf({ envelope }: JobRecord, known: KnownJob): Rules {
  return envelope.rules ? overlay(known.rules, 'dispatch', envelope.rules) : known.rules;
}
