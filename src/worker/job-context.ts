import { setTimeout } from 'node:timers';
import { GuardedEffect } from '../effects/effect.js';
import { Guards } from '../effects/guards.js';
import { GuardedWrite } from '../effects/once.js';
import { checkEffect, checkOnce, type EffectOptions, workName } from '../effects/options.js';
import { DoggedError } from '../errors.js';
import { memberOf } from '../gates/batch.js';
import { resultsOf } from '../inspect/batch-results.js';
import { callback, checkOptions, flag, invalid } from '../job/checks.js';
import type {
  BatchOfJob,
  BatchResults,
  Checkpoint,
  FailedHookJob,
  Job,
  SnoozeOptions,
} from '../job/context.js';
import { blueprintOf } from '../job/definition.js';
import { type Duration, durationOrDate, timeOf } from '../job/duration.js';
import type { Outgoing } from '../job/outgoing.js';
import { withFields } from '../queue/logger.js';
import { checkDispatchOptions, dispatchCall, prepare } from '../queue/outgoing.js';
import { preparePart } from '../queue/parts.js';
import type { Attempt } from './attempt.js';

const PROGRESS_EVERY_MS = 500;
const MAX_PROGRESS_BYTES = 10_000;

/** The `job` that a handler gets. It holds nothing until it is asked, so an unused member costs nothing. */
export class JobContext implements FailedHookJob<unknown> {
  readonly payload: unknown;
  readonly #attempt: Attempt;
  #isProgressPaused = false;

  constructor(attempt: Attempt, payload: unknown) {
    this.#attempt = attempt;
    this.payload = payload;
  }

  get id(): string {
    return this.#attempt.job.stored.id;
  }

  get name(): string {
    return this.#attempt.job.envelope.name;
  }

  get queue(): string {
    return this.#attempt.job.stored.queue;
  }

  get operationKey(): string | undefined {
    return this.#attempt.job.envelope.operationKey;
  }

  get attempt(): number {
    return this.#attempt.number;
  }

  get tries(): number {
    return (this.#attempt.job.ledger.tries ?? 0) + 1;
  }

  get context(): unknown {
    return this.#attempt.host.context;
  }

  get failure(): FailedHookJob['failure'] {
    const { failure, failedPart } = this.#attempt.job.envelope;
    return (failure ?? failedPart) as FailedHookJob['failure'];
  }

  get batch(): BatchOfJob | undefined {
    const attempt = this.#attempt;
    const { batch, previousBatch, callbackOf: id = batch } = attempt.job.envelope;
    if (id === undefined) return undefined;
    const subject = this.#subject('batch.add');
    const join = (job: Outgoing): Outgoing => memberOf(id, job, previousBatch);
    const add = (members: unknown): void => {
      if (batch === undefined)
        throw new DoggedError(
          'invalid_option',
          `${subject} was called in a job that follows the batch, and only a member can add to it. Start a new batch.`,
        );
      for (const [index, member] of [members].flat().entries()) {
        const job = preparePart(attempt.host.core.config, `${subject}: members[${index}]`, member);
        const joined = job instanceof Promise ? job.then(join) : join(job);
        if (joined instanceof Promise) joined.catch(() => {});
        attempt.addFollowUp(joined);
      }
    };
    const previous = previousBatch === undefined ? undefined : this.#resultsOf(previousBatch);
    return { ...this.#resultsOf(id), previous, add };
  }

  get log(): Job['log'] {
    return withFields(this.#attempt.host.core.log, this.#attempt.fields);
  }

  get signal(): AbortSignal {
    return this.#attempt.signal.read();
  }

  get stopping(): AbortSignal {
    return this.#attempt.stopping.read();
  }

  release(delay: Duration | Date = 0): void {
    this.#attempt.declare({
      outcome: 'released',
      delay: durationOrDate(delay, this.#subject('the delay of release')),
    });
  }

  snooze(delay: Duration | Date = 0, options?: SnoozeOptions): void {
    const attempt = this.#attempt;
    const when = durationOrDate(delay, this.#subject('the delay of snooze'));
    if (options && checkOptions(this.#subject('snooze'), options, { holdLimit: flag }).holdLimit) {
      if (!attempt.known.blueprint.rateLimit)
        throw invalid(
          this.#subject('snooze: holdLimit'),
          true,
          'but the job has no rateLimit to hold. Give it one.',
        );
      const heldUntil = timeOf(when, attempt.host.core.now());
      const holds = attempt.job.ledger.holds?.map((hold) =>
        hold.kind === 'rate' ? { ...hold, heldUntil } : hold,
      );
      attempt.unsaved = { ...attempt.unsaved, holds };
    }
    attempt.declare({ outcome: 'snoozed', delay: when });
  }

  fail(error: unknown = 'The handler called job.fail().'): void {
    this.#attempt.declare({
      outcome: 'failed',
      thrown: typeof error === 'string' ? new Error(error) : error,
    });
  }

  delete(): void {
    this.#attempt.declare({ outcome: 'deleted' });
  }

  progress(value: unknown): void {
    const attempt = this.#attempt;
    attempt.unsaved = {
      ...attempt.unsaved,
      progress: attempt.host.core.config.codec.encode(this.#subject('progress'), value, MAX_PROGRESS_BYTES),
    };
    if (!this.#isProgressPaused) this.#saveProgress();
  }

  checkpoint<T>(initial: T): Checkpoint<T> {
    const attempt = this.#attempt;
    const { codec } = attempt.host.core.config;
    const saved = attempt.job.ledger.checkpoint;
    const checkpoint = {
      value: saved === undefined ? initial : (codec.decode(saved) as T),
      save: async (value: T): Promise<void> => {
        const text = codec.encode(this.#subject('checkpoint'), value);
        await attempt.save('checkpoint.save', { checkpoint: text });
        checkpoint.value = value;
      },
    };
    return checkpoint;
  }

  // It throws rather than rejects, so that a bad follow-up fails the attempt even if nobody awaits it.
  dispatch(job: unknown, payload?: unknown, options?: object): Promise<{ id: string }> {
    const call = dispatchCall(job, payload, options);
    const { config } = this.#attempt.host.core;
    const outgoing = prepare(config, call.job, call.payload, checkDispatchOptions(call.job, call.options));
    const answer = Promise.resolve(outgoing).then(({ id }) => ({ id }));
    answer.catch(() => {});
    this.#attempt.addFollowUp(outgoing);
    return answer;
  }

  effect<Result>(name: string, options: EffectOptions<Result>): Promise<Result> {
    const subject = this.#subjectOfWork('effect', name);
    const effect = new GuardedEffect(
      this.#attempt,
      this.#guards,
      subject,
      name,
      checkEffect(subject, options),
    );
    return this.#guards.track(effect.result() as Promise<Result>);
  }

  // Its type says which transactions get an answer at once, and which a promise.
  once(tx: unknown, name: string, fn: unknown, options?: unknown): boolean & Promise<boolean> {
    const subject = this.#subjectOfWork('once', name);
    const write = {
      name,
      fn: callback<() => unknown>()(fn, `${subject}: fn`),
      key: checkOnce(subject, options),
    };
    return new GuardedWrite(this.#attempt, this.#guards, subject, write).runIn(tx) as boolean &
      Promise<boolean>;
  }

  #resultsOf(id: string): BatchResults {
    const results = (part: unknown): AsyncIterable<unknown> => {
      const subject = this.#subject('batch.results');
      return resultsOf(this.#attempt.host.core, subject, id, blueprintOf(part, `${subject}: the job`));
    };
    return { id, results: results as BatchResults['results'] };
  }

  get #guards(): Guards {
    return (this.#attempt.guards ??= new Guards(this.#attempt));
  }

  #subjectOfWork(method: string, name: unknown): string {
    const checked = workName(name, this.#subject(`the name of job.${method}`));
    return this.#subject(`${method} ${JSON.stringify(checked.slice(0, 100))}`);
  }

  #saveProgress(): void {
    this.#isProgressPaused = this.#attempt.unsaved !== undefined && !this.#attempt.hasEnded;
    if (!this.#isProgressPaused) return;
    // A save that fails has lost the job, which the outcome finds out too.
    this.#attempt.save('progress', {}).then(
      () => setTimeout(() => this.#saveProgress(), PROGRESS_EVERY_MS).unref(),
      () => {},
    );
  }

  #subject(what: string): string {
    return `${this.#attempt.known.blueprint.subject}: ${what}`;
  }
}
