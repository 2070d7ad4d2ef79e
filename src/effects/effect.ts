import { clearInterval, setInterval } from 'node:timers';
import { setTimeout as pause } from 'node:timers/promises';
import { v5 as nameBasedUuid } from 'uuid';
import { DoggedError, messageOf } from '../errors.js';
import {
  type Answer,
  type Doubt,
  type EffectRecord,
  endCall,
  type Hold,
  mayRepeat,
  type Request,
  recordResult,
  renewHold,
  requestEffect,
} from '../gates/effect.js';
import { type Jobs, noteUse } from '../gates/effect-use.js';
import { keyFor } from '../gates/view.js';
import { invalid } from '../job/checks.js';
import type { When } from '../job/duration.js';
import type { QueueCore } from '../queue/core.js';
import type { Step } from '../queue/draft.js';
import { operationLabel } from '../queue/labels.js';
import { throughOutage } from '../queue/patience.js';
import type { Attempt } from '../worker/attempt.js';
import { LONGEST_TIMER_MS } from '../worker/timeouts.js';
import type { Guards } from './guards.js';
import { endOfHolder } from './holds.js';
import { identityOf, operationPrefix } from './identity.js';
import { doneByAnotherJob, uncertain, usedTwice } from './messages.js';
import type { Effect } from './options.js';

const KEY_NAMESPACE = '5b0c7f0e-6f3d-4c55-9a57-0d8f1e2a7c41';
const SHORTEST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 30_000;

/** What an attempt has found out since it first read the record. */
type Findings = Pick<Request, 'abandoned' | 'notFound'>;

/** One call of `job.effect`. */
export class GuardedEffect {
  readonly #attempt: Attempt;
  readonly #guards: Guards;
  readonly #core: QueueCore;
  readonly #effect: Effect;
  readonly #name: string;
  readonly #subject: string;
  readonly #idempotencyKey: string;
  readonly #useGate: string;
  readonly #gate: string;
  /** False under `runNow`, whose job is in no store. */
  readonly #hasLease: boolean;

  constructor(attempt: Attempt, guards: Guards, subject: string, name: string, effect: Effect) {
    this.#attempt = attempt;
    this.#guards = guards;
    this.#core = attempt.host.core;
    this.#effect = effect;
    this.#name = name;
    this.#subject = subject;
    this.#hasLease = attempt.job.stored.holder !== '';
    const identity = identityOf(attempt.job, name, effect.key);
    const { namespace } = this.#core.config.store;
    this.#idempotencyKey = nameBasedUuid(
      Buffer.from(JSON.stringify([namespace, ...identity])),
      KEY_NAMESPACE,
    );
    this.#useGate = keyFor(operationPrefix(attempt.job).slice(0, -1), ...identity);
    this.#gate = effect.key === undefined ? this.#useGate : keyFor('effect-shared', ...identity);
  }

  async result(): Promise<unknown> {
    const { effects } = this.#guards;
    if (effects.has(this.#gate)) throw usedTwice(this.#subject);
    effects.add(this.#gate);

    for (let findings: Findings = {}; ; ) {
      this.#guards.refuseIfOver('job.effect');
      const answer = await this.#request(findings);
      switch (answer.kind) {
        case 'call':
          return this.#call(answer.earlier);
        case 'done':
          return this.#storedResult(answer.record);
        case 'held':
          findings = await this.#outlast(answer.record);
          break;
        case 'look_up': {
          const askedAt = this.#core.now();
          const found = await this.#lookUp();
          if (found !== undefined && found !== null) return this.#keep(found, true);
          findings = { notFound: { starts: answer.record.starts, askedAt } };
          break;
        }
        case 'too_early':
          throw this.#snooze({ at: answer.until }, 'an earlier call may still reach the provider');
        case 'uncertain':
          throw this.#fail(answer.record);
        case 'foreign':
          throw doneByAnotherJob(this.#subject, answer.record.jobName);
      }
    }
  }

  #request(findings: Findings): Promise<Answer> {
    const { stored, envelope } = this.#attempt.job;
    const { operationKey, name: jobName } = envelope;
    const jobs: Jobs =
      operationKey === undefined ? { id: stored.id } : { label: operationLabel(operationKey) };
    const { key, policy } = this.#effect;
    const request = { gate: this.#gate, name: this.#name, jobName, isShared: key !== undefined, policy };
    return this.#attempt.host.commit((draft) => {
      const answer = requestEffect(draft, { ...request, ...findings, hold: this.#holdFrom(draft.now) });
      noteUse(draft, this.#useGate, this.#gate, jobs);
      return answer;
    });
  }

  async #call(earlier: Doubt | undefined): Promise<unknown> {
    const { run, notApplied, policy } = this.#effect;
    const renewing = this.#hasLease ? undefined : this.#keepHold();
    let mayHaveHappened = false;
    let result: unknown;
    try {
      // Recording the start can take as long as an outage, so what allowed the call is checked again.
      this.#guards.refuseIfOver('job.effect');
      if (earlier && !mayRepeat(policy, earlier, this.#core.now()))
        throw this.#snooze({ after: 0 }, 'its repeatWithin has just ended');
      mayHaveHappened = true;
      result = await run(this.#idempotencyKey);
    } catch (error) {
      if (mayHaveHappened && notApplied) mayHaveHappened = !this.#isRefusal(error);
      const hold = this.#holdFrom(0);
      // If this is not stored the hold is abandoned, which leaves a doubt too.
      await this.#record((draft) => endCall(draft, this.#gate, hold, mayHaveHappened)).catch(() => {});
      throw error;
    } finally {
      clearInterval(renewing);
    }
    return this.#keep(result, undefined);
  }

  #isRefusal(error: unknown): boolean {
    try {
      // Only true itself: a promise is truthy whatever it comes to.
      return this.#effect.notApplied?.(error) === true;
    } catch (thrown) {
      this.#logError(
        `${this.#subject}: notApplied threw "${messageOf(thrown)}", so the call may have happened.`,
      );
      return false;
    }
  }

  async #lookUp(): Promise<unknown> {
    this.#guards.refuseIfOver('job.effect');
    const found = await this.#effect.lookup?.(this.#idempotencyKey);
    if (found !== false && !(Array.isArray(found) && found.length === 0)) return found;
    throw invalid(
      `${this.#subject}: what lookup gave`,
      found,
      'which could be a result or mean that there is none. Give undefined or null if the effect is not there.',
    );
  }

  // The effect has happened, so the handler gets its result even if no later attempt can.
  async #keep(value: unknown, wasLookedUp: true | undefined): Promise<unknown> {
    let result: string | undefined;
    try {
      result = this.#core.config.codec.encode(`${this.#subject}: result`, value);
    } catch (error) {
      this.#logError(`${messageOf(error)} The effect is recorded without it, so this job cannot be resumed.`);
    }
    await this.#record((draft) => recordResult(draft, this.#gate, { result, wasLookedUp }));
    return value;
  }

  #storedResult(record: EffectRecord): unknown {
    if (record.done?.result === undefined) throw this.#fail(record);
    return this.#core.config.codec.decode(record.done.result);
  }

  /** Finds the hold abandoned, or waits for it. */
  async #outlast(record: EffectRecord): Promise<Findings> {
    const hold = record.hold as Hold;
    const endedAt = await throughOutage(
      async () => endOfHolder(await this.#core.store(), hold, record.lastStart.at),
      () => !this.#attempt.abortedFor,
    );
    if (endedAt !== undefined) return { abandoned: { hold, endedAt } };
    if (this.#hasLease) {
      const heldFor = this.#core.now() - record.lastStart.at;
      const after = Math.min(Math.max(Math.round(heldFor / 2), SHORTEST_WAIT_MS), LONGEST_WAIT_MS);
      throw this.#snooze({ after }, `job ${hold.id} is running it`);
    }
    await pause(SHORTEST_WAIT_MS);
    return {};
  }

  /** What is known of a call is worth keeping even if the worker's lease is lost. */
  async #record(step: Step<void>): Promise<void> {
    const committing = this.#attempt.host.commit(step);
    await (this.#hasLease ? committing.catch(() => this.#core.commit(step)) : committing);
  }

  #holdFrom(now: number): Hold {
    const { job, number, host } = this.#attempt;
    const until = this.#hasLease ? undefined : now + this.#core.config.lease;
    return { id: job.stored.id, attempt: number, worker: host.id, until };
  }

  #keepHold(): NodeJS.Timeout {
    const renew: Step<void> = (draft) => renewHold(draft, this.#gate, this.#holdFrom(draft.now));
    const every = Math.min(this.#core.config.lease / 4, LONGEST_TIMER_MS);
    return setInterval(() => void this.#core.commit(renew).catch(() => {}), every).unref();
  }

  #snooze(delay: When, reason: string): unknown {
    const thrown = new DoggedError('effect_must_wait', `${this.#subject} has to wait, because ${reason}.`);
    return this.#guards.halt({ outcome: 'snoozed', delay, thrown });
  }

  #fail(record: EffectRecord): unknown {
    const attempt = this.#attempt;
    const uncertainEffect = { gate: this.#gate, name: this.#name, starts: record.starts };
    if (!this.#guards.isHalted) attempt.unsaved = { ...attempt.unsaved, uncertainEffect };
    const thrown = uncertain(this.#subject, record, this.#effect.policy, this.#idempotencyKey);
    return this.#guards.halt({ outcome: 'failed', cause: 'uncertain_effect', thrown });
  }

  #logError(message: string): void {
    this.#core.log.error(this.#attempt.fields, message);
  }
}
