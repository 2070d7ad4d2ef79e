import { adoptEnvironment } from '../environment.js';
import { DoggedError, messageOf } from '../errors.js';
import type { Logger } from '../queue/logger.js';
import type { WorkerRequest } from '../worker/request.js';
import { monotonicNow } from '../worker/watchdog/monotonic.js';
import { AlonePool } from './alone-pool.js';
import { type Death, describeExit, isCrash, lossesOf } from './losses.js';
import type { FromProcess, Loaded, ProcessKind, RetireReason } from './messages.js';
import type { StoreLink } from './store-link.js';
import { type Launch, WorkerProcess } from './worker-process.js';

const MOST_ALONE = 10;
/** For each seat. Past it, a replacement waits for one of them to end, so hanging jobs cannot fill the machine. */
const MOST_FAULTY = 2;
/** A process that fails without having run a job would otherwise be replaced in a tight loop. */
const FRUITLESS_PAUSE_MS = 1000;
/** Loading a store's client and connecting would otherwise compete with the process's first jobs. */
const REAP_AFTER_MS = 100;

export interface SupervisorSettings {
  launch: Launch;
  request: WorkerRequest;
  processes: number;
  /** In bytes. */
  memoryLimit: number;
  /** For `--watch`: a process that cannot start waits for `reload`, instead of ending the supervisor. */
  outlivesBadCode: boolean;
}

/** The place of one shared process, which its replacements inherit. */
interface Seat {
  process: WorkerProcess | undefined;
  jobsLeft: number;
  /** Its work is done, or it is resting, so nothing is to be started in it. */
  isClosed: boolean;
}

/** Keeps worker processes running, replaces those that fail, and records what became of their jobs. */
export class Supervisor {
  /** Resolves when every process has ended and its jobs are recorded. Rejects if a process could not start. */
  readonly ended: Promise<void>;
  /** Resolves when the first process takes jobs. */
  readonly ready: Promise<void>;
  readonly #settings: SupervisorSettings;
  readonly #log: Logger;
  readonly #seats: Seat[];
  readonly #processes = new Map<WorkerProcess, Seat | undefined>();
  readonly #links = new Map<string, Promise<StoreLink>>();
  /** Loaded while the first process starts, and not before. */
  readonly #linking = import('./store-link.js');
  readonly #alone: AlonePool;
  /** Jobs whose lost attempts are recorded, and await a process that knows their rules. */
  #undecided: string[] = [];
  #hasBeenReady = false;
  #isBroken = false;
  #resting = 0;
  #stoppedAt: number | undefined;
  #isInAHurry = false;
  #failure: Error | undefined;
  #onReady: () => void = () => {};
  #onAllEnded: () => void = () => {};

  constructor(settings: SupervisorSettings, log: Logger) {
    const { processes, request } = settings;
    this.#settings = settings;
    this.#log = log;
    this.#seats = Array.from({ length: processes }, () => ({
      process: undefined,
      jobsLeft: request.maxJobs,
      isClosed: false,
    }));
    this.#alone = new AlonePool(Math.min(processes * request.concurrency, MOST_ALONE), () =>
      this.#spawn('alone', undefined),
    );
    this.ready = new Promise((resolve) => (this.#onReady = resolve));
    this.ended = new Promise<void>((resolve) => (this.#onAllEnded = resolve)).then(async () => {
      this.#isInAHurry = true;
      await Promise.all(Array.from(this.#links.values(), async (link) => (await link).close()));
      if (this.#failure) throw this.#failure;
    });
    this.#fillSeats();
  }

  get processes(): readonly WorkerProcess[] {
    return [...this.#processes.keys()];
  }

  /** No new jobs. Those that run get `grace`, or with none all of their own timeouts. */
  stop(grace?: number): void {
    this.#stoppedAt ??= performance.now();
    for (const process of this.#processes.keys()) process.stop(grace);
    this.#fillSeats();
  }

  stopNow(): void {
    this.#isInAHurry = true;
    this.stop();
    for (const process of this.#processes.keys()) process.kill();
  }

  /** Replaces every process, so that they load the code as it now is. */
  reload(): void {
    this.#isBroken = false;
    for (const process of this.#processes.keys()) process.stop(this.#settings.request.grace);
    this.#fillSeats();
  }

  #fillSeats(): void {
    this.#alone.assign();
    const isOpen = this.#stoppedAt === undefined && !this.#isBroken;
    const all = [...this.#processes.keys()];
    const faulty = all.filter(
      ({ kind, retiredFor }) =>
        kind === 'shared' && (retiredFor === 'timeout' || retiredFor === 'uncaught_error'),
    );
    for (const seat of this.#seats) {
      if (seat.process?.isLeaving) seat.process = undefined;
      const hasWork = seat.jobsLeft > 0 || this.#undecided.length > 0;
      const hasRoom = faulty.length <= MOST_FAULTY * this.#seats.length;
      if (isOpen && !seat.process && !seat.isClosed && hasWork && hasRoom)
        seat.process = this.#spawn('shared', seat);
    }

    const isWaiting = this.#stoppedAt === undefined && (this.#isBroken || this.#resting > 0);
    if (isWaiting || [...this.#processes.keys()].some((process) => process.kind === 'shared')) return;
    for (const process of this.#processes.keys()) if (!process.isLeaving) process.stop();
    if (this.#processes.size === 0) this.#onAllEnded();
  }

  #spawn(kind: ProcessKind, seat: Seat | undefined): WorkerProcess {
    const process = new WorkerProcess(kind, this.#settings.launch, (from, message) =>
      this.#onMessage(from, message),
    );
    this.#processes.set(process, seat);
    void process.ended.then((death) => this.#onEnded(process, death));
    return process;
  }

  #onMessage(from: WorkerProcess, message: FromProcess): void {
    const seat = this.#processes.get(from);
    switch (message.type) {
      case 'loaded':
        this.#start(from, message, seat).catch((error: unknown) => this.#cannotStart(from, messageOf(error)));
        return;
      case 'ready':
        from.isReady = true;
        this.#hasBeenReady = true;
        this.#onReady();
        setTimeout(() => void this.#reap(from), REAP_AFTER_MS);
        this.#passUndecided();
        return this.#alone.assign();
      case 'cannot_start':
        return this.#cannotStart(from, message.message);
      case 'store_lost':
        return this.#onStoreLost(message.message);
      case 'retiring':
        return this.#onRetiring(from, message.reason, message.hasRunJobs);
      case 'taken':
        if (seat) seat.jobsLeft--;
        return;
      case 'run_alone':
        return this.#alone.request(from, message.job);
      case 'ran_alone':
        return this.#alone.release(from, message.wasTaken);
      case 'undelivered':
        from.undelivered = message.settlements;
        return;
      case 'finished':
        from.hasFinished = true;
        if (seat?.process === from && message.reason === 'empty') seat.isClosed = true;
        // Only its teardown is left.
        return from.stop(this.#settings.request.grace);
    }
  }

  async #start(from: WorkerProcess, loaded: Loaded, seat: Seat | undefined): Promise<void> {
    const { request, memoryLimit } = this.#settings;
    from.loaded = loaded;
    adoptEnvironment(loaded.env);
    // A worker that ends as soon as it finds nothing would otherwise never see a dead machine's jobs.
    if (request.stopWhenEmpty) await (await this.#linkFor(from)).catchUp();
    if (from.isLeaving) return;
    const unlimited = { concurrency: 1, maxJobs: Number.POSITIVE_INFINITY, stopWhenEmpty: false, rest: 0 };
    from.start({
      request: { ...request, ...(seat ? { maxJobs: seat.jobsLeft } : unlimited) },
      memoryLimit,
      waitsForStore: this.#hasBeenReady,
      undecided: seat ? this.#undecided.splice(0) : [],
    });
  }

  async #reap(process: WorkerProcess): Promise<void> {
    const goOn = (): boolean => !this.#isInAHurry;
    if (goOn()) await (await this.#linkFor(process)).keepReaping(goOn);
  }

  #cannotStart(process: WorkerProcess, message: string): void {
    if (process.isLeaving) return;
    if (this.#settings.outlivesBadCode) {
      if (!this.#isBroken) this.#log.error({}, `${message}\nWaiting for a file to change.`);
      this.#isBroken = true;
      for (const each of this.#processes.keys()) each.stop(this.#settings.request.grace);
    } else {
      this.#failure ??= new DoggedError('invalid_config', message);
      this.stop();
    }
    process.kill();
  }

  // As at the end of a grace: each process hands over the outcomes that it cannot store, and is killed.
  #onStoreLost(message: string): void {
    this.#failure ??= new DoggedError('store_refused', message);
    this.stop(0);
  }

  #onRetiring(process: WorkerProcess, reason: RetireReason, hasRunJobs: boolean): void {
    if (reason === 'uncaught_error' && !hasRunJobs) this.#rest(process);
    process.retiredFor = reason;
    process.stop(reason === 'signal' ? this.#settings.request.grace : undefined);
    this.#fillSeats();
  }

  #rest(process: WorkerProcess): void {
    const seat = this.#processes.get(process);
    if (seat?.process !== process) return;
    seat.isClosed = true;
    this.#resting++;
    setTimeout(() => {
      seat.isClosed = false;
      this.#resting--;
      this.#fillSeats();
    }, FRUITLESS_PAUSE_MS);
  }

  async #onEnded(process: WorkerProcess, death: Death): Promise<void> {
    // A kill from outside says nothing about the code, so a replacement that meets one is replaced in its turn.
    const hasFailedToStart =
      !process.isReady && !(this.#hasBeenReady && /^SIG(KILL|TERM|INT)$/.test(death.signal ?? ''));
    if (hasFailedToStart && isCrash(death))
      this.#cannotStart(process, `A worker process ${describeExit(death)} before it was ready.`);
    const isUnexpected = !hasFailedToStart && !process.hasFinished && isCrash(death);
    if (isUnexpected) this.#log.error({ worker: process.id }, `A worker process ${describeExit(death)}.`);
    if (death.report?.reason === 'lease') {
      this.#log.error(
        { worker: process.id },
        'A worker process could not renew its lease in time, and was killed.',
      );
    }
    process.isLeaving = true;
    this.#alone.assign();

    const ids = process.hasStarted ? await this.#recover(process, death) : [];
    if (isUnexpected && ids.length === 0) this.#rest(process);
    this.#undecided.push(...ids);
    if (ids.length > 0 && this.#resting === 0)
      for (const seat of this.#seats.slice(0, 1)) seat.isClosed = false;
    this.#passUndecided();
    this.#processes.delete(process);
    this.#alone.remove(process);
    this.#fillSeats();
  }

  async #recover(process: WorkerProcess, death: Death): Promise<string[]> {
    const handsOver = process.kind === 'shared' && this.#settings.request.concurrency > 1;
    const lossOf = lossesOf(
      death,
      (job) => process.handedOver.has(job.stored.id) || (handsOver && job.ledger.alone === true),
    );
    // After a lease has passed, other workers recover the jobs anyway, so a supervisor that is stopping may go.
    const { lease } = process.loaded as Loaded;
    const diedAt = performance.now();
    const goOn = (): boolean =>
      !this.#isInAHurry &&
      (this.#stoppedAt === undefined || (process.isReady && performance.now() < diedAt + lease));
    const lastMoments = process.isReady ? { report: death.report, goneAt: monotonicNow() } : undefined;
    return (await this.#linkFor(process)).recover(process.id, process.undelivered, lossOf, lastMoments, goOn);
  }

  #passUndecided(): void {
    const ready = this.#seats.find(({ process }) => process?.isReady && !process.isLeaving)?.process;
    if (ready && this.#undecided.length > 0) ready.send({ type: 'decide', ids: this.#undecided.splice(0) });
  }

  // A restart may load a config with another store. pg takes what the URL leaves out from PGHOST and the like.
  #linkFor({ loaded }: WorkerProcess): Promise<StoreLink> {
    const variables = Object.entries(loaded?.env ?? {}).filter(([name]) => name.startsWith('PG'));
    const key = JSON.stringify([loaded?.settings, loaded?.lease, variables]);
    const isOwn = (worker: string): boolean =>
      [...this.#processes.keys()].some((process) => process.id === worker);
    const link =
      this.#links.get(key) ??
      this.#linking.then(({ StoreLink }) => new StoreLink(loaded as Loaded, isOwn, this.#log));
    this.#links.set(key, link);
    return link;
  }
}
