import type { Guards } from '../effects/guards.js';
import { DoggedError, isDoggedError } from '../errors.js';
import type { FailedHookJob } from '../job/context.js';
import type { Ending } from '../job/decide.js';
import { formatDuration, type When } from '../job/duration.js';
import { type Cause, type Ledger, nextAttemptNumber, type Outcome } from '../job/ledger.js';
import { runThrough } from '../job/middleware.js';
import type { Outgoing } from '../job/outgoing.js';
import { type JobRecord, payloadTextOf } from '../job/record.js';
import type { Rules } from '../job/rules.js';
import { validate } from '../job/schema.js';
import { reviveError, storeError } from '../job/stored-error.js';
import type { QueueCore } from '../queue/core.js';
import type { Step } from '../queue/draft.js';
import type { KnownJob } from '../queue/registry.js';
import type { Awaitable } from '../store/script.js';
import { JobContext } from './job-context.js';
import { LazySignal } from './lazy-signal.js';

/** What an attempt needs of the worker, or the caller, that runs it. */
export interface AttemptHost {
  readonly core: QueueCore;
  readonly id: string;
  readonly context: unknown;
  /** Commits under the worker's lease, however long the store takes. Rejects if the lease is lost. */
  commit<T>(step: Step<T>): Promise<T>;
  /** Stores a running job's ledger. Gives nothing if the job is no longer this worker's. */
  save(job: JobRecord, ledger: Ledger): Promise<JobRecord | undefined>;
  onStart(attempt: Attempt): void;
}

/** An outcome that was asked for, and is applied when the handler ends. */
export interface Verdict {
  outcome: Outcome;
  thrown?: unknown;
  delay?: When;
  cause?: Cause;
}

export interface Conclusion extends Ending {
  /** False if the payload was refused, so that there is no attempt to record. */
  hasStarted: boolean;
  hasThrown: boolean;
  result: string | undefined;
  followUps: Outgoing[] | undefined;
}

export type AbortReason = 'timed_out' | 'cancelled' | 'interrupted';

const COMPLETED: Verdict = { outcome: 'completed' };

/** One run of one handler. */
export class Attempt {
  /** As it is stored now: each save replaces it. */
  job: JobRecord;
  readonly known: KnownJob;
  readonly rules: Rules;
  readonly host: AttemptHost;
  readonly number: number;
  readonly startedAt: number;
  /** On the clock of `performance.now()`. */
  readonly timeoutAt: number;
  readonly signal = new LazySignal();
  readonly stopping = new LazySignal();
  abortedFor: AbortReason | undefined;
  abortedAt = 0;
  hasEnded = false;
  /** Changes to the ledger that are stored with the outcome, if no save takes them first. */
  unsaved: Partial<Ledger> | undefined;
  /** Set by the first `job.effect` or `job.once`. */
  guards: Guards | undefined;
  #verdict: Verdict | undefined;
  #isVerdictFirm = false;
  #followUps: Awaitable<Outgoing>[] | undefined;
  #saving: Promise<unknown> | undefined;
  #onHandlerEnded: (() => void) | undefined;

  constructor(job: JobRecord, known: KnownJob, rules: Rules, host: AttemptHost) {
    this.job = job;
    this.known = known;
    this.rules = rules;
    this.host = host;
    this.number = nextAttemptNumber(job.ledger);
    this.startedAt = host.core.now();
    this.timeoutAt = rules.timeout > 0 ? performance.now() + rules.timeout : Number.POSITIVE_INFINITY;
  }

  /** Never rejects. */
  async run(): Promise<Conclusion> {
    let hasStarted = false;
    let hasThrown = false;
    let thrown: unknown;
    let result: string | undefined;
    let followUps: Outgoing[] | undefined;
    try {
      const reading = this.#readPayload();
      const payload = reading instanceof Promise ? await reading : reading;
      hasStarted = true;
      this.host.onStart(this);
      const returned = await this.#handlerFor(payload)();
      while (this.guards?.isBusy) await this.guards.idle();
      if (this.#followUps) followUps = await Promise.all(this.#followUps.map(async (each) => each));
      if (this.known.blueprint.result && !this.known.isHook && !this.#verdict)
        result = await this.#keep(returned);
    } catch (error) {
      hasThrown = true;
      thrown = error;
      followUps = undefined;
      if (!hasStarted && isRefusal(error))
        this.insist({ outcome: 'failed', thrown, cause: 'invalid_payload' });
      else hasStarted = true;
    }
    while (this.guards?.isBusy) await this.guards.idle();
    const missed = hasThrown ? undefined : this.guards?.missed;
    if (missed) [hasThrown, thrown, followUps] = [true, missed.error, undefined];
    // A handler that blocked the event loop past its timeout ends before the timer can fire.
    if (this.signal.wasRead && performance.now() >= this.timeoutAt) this.abort('timed_out');
    this.hasEnded = true;
    this.#onHandlerEnded?.();
    if (this.#saving) await this.#saving;

    const verdict = this.#judge(hasThrown, thrown);
    const { outcome } = verdict;
    const hasError = outcome === 'threw' || outcome === 'failed' || outcome === 'timed_out';
    const { number, host } = this;
    const endedAt = host.core.now();
    const error = hasError ? storeError(verdict.thrown) : undefined;
    return {
      attempt: {
        number,
        worker: host.id,
        // The clock may have been set back meanwhile.
        startedAt: Math.min(this.startedAt, endedAt),
        endedAt,
        outcome,
        error,
      },
      thrown: verdict.thrown,
      delay: verdict.delay,
      cause: verdict.cause,
      hasStarted,
      hasThrown: outcome === 'threw',
      result: outcome === 'completed' ? result : undefined,
      followUps: verdict === COMPLETED || verdict === this.#verdict ? followUps : undefined,
    };
  }

  /** The handler's own word. Only the first counts. */
  declare(verdict: Verdict): void {
    if (this.#verdict || this.hasEnded) return;
    this.#verdict = verdict;
    this.#isVerdictFirm = this.abortedFor === undefined;
  }

  /** Dogged's word, which stands whatever the handler has declared or goes on to do. */
  insist(verdict: Verdict): void {
    this.#verdict = verdict;
    this.#isVerdictFirm = true;
  }

  abort(reason: AbortReason): void {
    if (this.abortedFor || this.hasEnded) return;
    this.abortedFor = reason;
    this.abortedAt = performance.now();
    this.signal.abort(abortError(reason, this.rules.timeout));
  }

  /** Ends the attempt although its handler runs on. Resolves when no save is under way. */
  async giveUp(): Promise<{ handler: Promise<void> }> {
    this.hasEnded = true;
    const handler = new Promise<void>((ended) => (this.#onHandlerEnded = ended));
    await this.#saving;
    return { handler };
  }

  addFollowUp(job: Awaitable<Outgoing>): void {
    if (this.hasEnded) throw this.tooLate('job.dispatch');
    this.#followUps ??= [];
    this.#followUps.push(job);
  }

  /** Stores a change to the ledger, fenced like an outcome. Saves go one after another. */
  save(subject: string, change: Partial<Ledger>): Promise<void> {
    if (this.hasEnded) return Promise.reject(this.tooLate(subject));
    const saving = Promise.resolve(this.#saving).then(async () => {
      const ledger = { ...this.job.ledger, ...this.unsaved, ...change };
      this.unsaved = undefined;
      const saved = await this.host.save(this.job, ledger);
      if (!saved) throw this.tooLate(subject);
      this.job = saved;
    });
    this.#saving = saving.catch(() => {});
    return saving;
  }

  /** What every log record about this attempt carries. */
  get fields(): object {
    const { stored, envelope } = this.job;
    const { id, queue } = stored;
    const { name, operationKey, transportId } = envelope;
    const store = this.host.core.storeSettings().kind;
    return { id, transportId, name, queue, operationKey, attempt: this.number, worker: this.host.id, store };
  }

  #readPayload(): Awaitable<unknown> {
    const { blueprint, isHook } = this.known;
    const payload = this.host.core.config.codec.decode(payloadTextOf(this.job.stored));
    if (!blueprint.schema) return payload;
    const subject = `${blueprint.subject}: payload`;
    if (!isHook) return validate(subject, blueprint.schema, payload);
    // A hook runs whatever the cause, so it gets a payload that the schema refuses as it was stored.
    return (async () => validate(subject, blueprint.schema, payload))().catch(() => payload);
  }

  // Bound, and called by `run` itself: each frame below a handler makes its errors cost more.
  #handlerFor(payload: unknown): () => unknown {
    const { handle, middleware } = this.known;
    const { failure } = this.job.envelope;
    const job: FailedHookJob<unknown> = new JobContext(this, payload);
    const call = failure
      ? handle.bind(undefined, payload, job, reviveError(failure.error))
      : handle.bind(undefined, payload, job);
    return middleware.length === 0 ? call : () => runThrough(middleware, job, call);
  }

  // The work is done, so a result that cannot be kept must not lead to a second run.
  async #keep(returned: unknown): Promise<string | undefined> {
    const { subject, result } = this.known.blueprint;
    try {
      const output = await validate(`${subject}: the result`, result, returned);
      return this.host.core.config.codec.encode(`${subject}: result`, output);
    } catch (thrown) {
      this.declare({ outcome: 'failed', thrown, cause: 'invalid_payload' });
      return undefined;
    }
  }

  #judge(hasThrown: boolean, thrown: unknown): Verdict {
    // A handler that never read its signal cannot have given up early: if it returned, its work is done.
    const isCutOff = this.abortedFor !== undefined && (hasThrown || this.signal.wasRead);
    if (this.#verdict && (this.#isVerdictFirm || !isCutOff)) {
      if (hasThrown && thrown !== this.#verdict.thrown) {
        const message = `The handler threw after its outcome was "${this.#verdict.outcome}".`;
        this.host.core.log.error({ ...this.fields, error: storeError(thrown) }, message);
      }
      return this.#verdict;
    }
    if (this.abortedFor && isCutOff) return { outcome: this.abortedFor, thrown: this.signal.reason };
    if (!hasThrown) return COMPLETED;
    return { outcome: this.stopping.caused(thrown) ? 'interrupted' : 'threw', thrown };
  }

  tooLate(subject: string): DoggedError {
    return new DoggedError(
      'attempt_ended',
      `${this.known.blueprint.subject}: ${subject} came after attempt ${this.number} had ended or lost its job, ` +
        'and nothing was stored. Await it inside the handler.',
    );
  }
}

function isRefusal(error: unknown): boolean {
  return isDoggedError(error) && error.code === 'invalid_payload';
}

function abortError(reason: AbortReason, timeout: number): Error {
  const [name, message] = {
    timed_out: ['TimeoutError', `The job did not end within its timeout of ${formatDuration(timeout)}.`],
    cancelled: ['AbortError', 'The job was cancelled.'],
    interrupted: ['AbortError', 'The worker has to stop the job.'],
  }[reason] as [string, string];
  // Its own stack would show only Dogged's timer.
  return reviveError({ name, message });
}
