import { setTimeout as pause } from 'node:timers/promises';
import { inCleanContext } from '../async-context.js';
import { isUnavailable, messageOf } from '../errors.js';
import type { FixedBackoff } from '../job/backoff.js';
import type { Duration } from '../job/duration.js';
import type { QueueCore } from '../queue/core.js';
import { throughOutage } from '../queue/patience.js';
import { isInMemory } from '../queue/store-url.js';
import type { Attempt } from './attempt.js';
import { startChores } from './chores.js';
import { ENDLESS_LEASE_MS, newWorkerId, profileOf } from './identity.js';
import { followLateRuns } from './late-runs.js';
import { Reaper } from './reaper.js';
import { recoverJobs } from './recovery.js';
import { checkWorkOptions } from './request.js';
import { settingsFor, warnAtStart } from './start-up.js';
import { upgradeCompositions } from './upgrade-compositions.js';
import { failIfStuck } from './stuck.js';
import { LONGEST_TIMER_MS } from './timeouts.js';
import { Watchdog } from './watchdog/watchdog.js';
import { type Surroundings, Worker, type WorkerParts } from './worker.js';

export interface WorkOptions {
  /** How many jobs run at a time. Default: 10. */
  concurrency?: number;
  /** In order of priority, or with weights (`'high:3'`). Default: every queue that the jobs name, in turns. */
  queues?: readonly string[];
  /** Begins the worker's id. Default: the host's name. */
  name?: string;
  /** These three apply to jobs that set none of their own. */
  tries?: number;
  backoff?: FixedBackoff;
  timeout?: Duration;
  maxJobs?: number;
  stopWhenEmpty?: boolean;
  /** How long after `stop()` running jobs are aborted. Default: '25s'. */
  grace?: Duration;
  /** A pause after each job. */
  rest?: Duration;
  /** The poll behind the wake-ups. Default: '1s'. */
  sleep?: Duration;
}

export interface RunningWorker {
  /** Takes no more jobs, and resolves when those that run have ended and their outcomes are stored. */
  stop(): Promise<void>;
  /** Resolves when it has stopped, for whatever reason. */
  readonly stopped: Promise<void>;
}

type SharedParts = Omit<WorkerParts, 'id' | 'surroundings'> & { name: string | undefined; profile: string };

/** `queue.work()`: a worker that shares the application's process, and so can abort a handler but not kill it. */
export function workInProcess(core: QueueCore, options: WorkOptions = {}): Promise<RunningWorker> {
  return inCleanContext(() => startWorking(core, options));
}

async function startWorking(core: QueueCore, options: WorkOptions): Promise<RunningWorker> {
  const request = checkWorkOptions('work', options);
  const registry = await core.registry();
  const settings = settingsFor(request, registry);
  const store = await core.store();
  const jobs = registry.runnable(settings.flags);
  const context = await core.context();
  await (await core.sqs())?.refuseIfUnusable(settings.queues);
  await warnAtStart(core, store, registry);
  await upgradeCompositions(core);
  const parts = {
    core,
    store,
    context,
    jobs,
    settings,
    name: request.name,
    profile: profileOf(core, 'in-process', jobs, settings),
  };

  let term: Term | undefined;
  const { lease } = core.config;
  const mayFollowOutage = core.storeSettings().kind !== 'sqlite';
  const reaper = new Reaper(
    store,
    { lease, mayFollowOutage, isOwn: (id) => id === term?.worker.id },
    core.log,
  );
  try {
    if (settings.stopWhenEmpty) await reaper.caughtUp;
    term = await Term.begin(parts);
  } catch (error) {
    await reaper.stop();
    throw error;
  }
  const stopChores = startChores(core);
  const stopping = new AbortController();

  // A worker that was reaped can never claim again, so the work goes on under a new id.
  async function workUntilStopped(first: Term): Promise<void> {
    try {
      for (
        let current = first;
        (await current.end(stopping.signal, settings.grace)) === 'retired' && !stopping.signal.aborted;
      ) {
        core.log.warn(
          { worker: current.worker.id },
          'The worker lost its lease, and goes on under a new id.',
        );
        term = current = await throughOutage(
          () => Term.begin(parts),
          () => !stopping.signal.aborted,
        );
      }
    } catch (error) {
      if (!isUnavailable(error)) core.log.error({}, `The worker stopped: ${messageOf(error)}`);
    }
    await Promise.all([reaper.stop(), stopChores()]);
    core.onClose.delete(stop);
  }
  const stopped = workUntilStopped(term);
  function stop(): Promise<void> {
    inCleanContext(() => stopping.abort());
    return stopped;
  }
  core.onClose.add(stop);
  return { stop, stopped };
}

/** One worker id, from its registration until it stops or is reaped. */
class Term implements Surroundings {
  readonly worker: Worker;
  readonly #parts: SharedParts;
  #watchdog: Watchdog | undefined;
  #isRetired = false;
  #onLateEnd: ((attempt: Attempt) => void) | undefined;

  private constructor(parts: SharedParts) {
    this.#parts = parts;
    this.worker = new Worker({ ...parts, id: newWorkerId(parts.name, process.pid), surroundings: this });
  }

  static async begin(parts: SharedParts): Promise<Term> {
    const term = new Term(parts);
    let loss: Error | undefined;
    void parts.store.lost?.then((error) => {
      loss = error;
      term.#giveUp();
    });
    try {
      await term.#register();
      await term.worker.start();
    } catch (error) {
      await term.#watchdog?.stop();
      throw loss ?? error;
    }
    return term;
  }

  onOverdue(attempt: Attempt, now: number): void {
    failIfStuck(this.worker, attempt, now);
  }

  onEnded(attempt: Attempt): void {
    this.#onLateEnd?.(attempt);
  }

  onRetired(): void {
    this.#onLateEnd ??= followLateRuns(this.#parts.store, this.worker);
    this.#isRetired = true;
    this.#giveUp();
  }

  async end(stopping: AbortSignal, grace: number): Promise<'retired' | 'stopped'> {
    const { worker } = this;
    const over = new AbortController();
    const stop = (): void => void this.#windDown(grace, over.signal).catch(() => {});
    if (stopping.aborted) stop();
    else stopping.addEventListener('abort', stop, { signal: over.signal });
    await worker.finished;
    over.abort();
    await this.#watchdog?.stop();
    if (this.#isRetired) return 'retired';

    const { store } = this.#parts;
    await store.retire(worker.id, 'now');
    await recoverJobs(store, worker.id, () => ({ outcome: 'interrupted' }));
    return 'stopped';
  }

  #giveUp(): void {
    this.worker.interrupt();
    this.worker.abandon();
  }

  async #register(): Promise<void> {
    const { core, store, profile } = this.#parts;
    const { worker } = this;
    const settings = core.storeSettings();
    const { lease } = core.config;
    // No other process can see a store in memory, or share a test's clock, so that lease needs no renewing.
    if (isInMemory(settings) || settings.clock) return store.register(worker.id, ENDLESS_LEASE_MS, profile);
    this.#watchdog = new Watchdog();
    await this.#watchdog.guard(
      { worker: worker.id, profile, settings, lease },
      {
        onLeaseInDoubt: (isInDoubt) => {
          worker.hold(isInDoubt);
          if (isInDoubt) worker.interrupt();
        },
        onRetired: () => this.onRetired(),
      },
    );
  }

  async #windDown(grace: number, signal: AbortSignal): Promise<void> {
    const { worker } = this;
    worker.stop();
    await pause(Math.min(grace, LONGEST_TIMER_MS), undefined, { signal });
    worker.interrupt();
    // Outcomes that the store has not taken within a lease are given up: by then others recover the jobs.
    do await pause(this.#parts.core.config.lease, undefined, { signal });
    while (worker.running.size > 0);
    worker.abandon();
  }
}
