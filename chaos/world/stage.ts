import { setMaxListeners } from 'node:events';
import { createQueue, type Queue } from 'dogged';
import { journalWriter, type Note } from '../app/journal.js';
import type { Violation } from '../check/runs.js';
import { Producer } from '../producer.js';
import { until } from '../until.js';
import type { Backend, Route } from './backend.js';
import { JournalReader } from './journal-reader.js';
import { Machine } from './machine.js';

/** All that a play has to work with. */
export class Stage {
  readonly folder: string;
  readonly backend: Backend;
  /** The producer's. */
  readonly route: Route;
  readonly queue: Queue;
  readonly producer: Producer;
  readonly journal: JournalReader;
  readonly note: (note: Note) => void;
  readonly violations: Violation[] = [];
  readonly #machines: Machine[] = [];
  readonly #over = new AbortController();

  constructor(folder: string, backend: Backend, route: Route) {
    setMaxListeners(0, this.#over.signal);
    this.folder = folder;
    this.backend = backend;
    this.route = route;
    this.queue = createQueue(route.address);
    this.producer = new Producer(this.queue, this.#over.signal);
    this.note = journalWriter(folder);
    this.journal = new JournalReader(folder);
  }

  /** Runs the play, lets the queue empty, and stops the machines. */
  async perform(play: (stage: Stage) => Promise<void>): Promise<void> {
    const switchOff = (signal: 'SIGTERM' | 'SIGKILL'): Promise<unknown> =>
      Promise.all(this.#machines.map((machine) => machine.switchOff(signal).catch(this.report)));
    const onExit = (): void => void switchOff('SIGKILL');
    process.prependListener('exit', onExit);
    try {
      await this.queue.connect();
      await play(this)
        .then(() => this.drain())
        .catch(this.report);
      await switchOff('SIGTERM');
    } finally {
      this.#over.abort();
      await Promise.all([switchOff('SIGKILL'), this.queue.close()]);
      process.off('exit', onExit);
    }
  }

  /** Resolves once it has a worker. */
  async addMachine(): Promise<Machine> {
    const route = await this.backend.newRoute();
    const machine = new Machine(`m${this.#machines.length + 1}`, this.folder, route, this.journal);
    this.#machines.push(machine);
    await machine.untilWorking();
    return machine;
  }

  // The store's counts say only when to stop. A job that it has forgotten is missed in the journal.
  async drain(): Promise<void> {
    let emptyLooks = 0;
    await until('the queue to be empty', async () => {
      const total = (await this.queue.stats().catch(() => undefined))?.total;
      const inFlight = await this.backend.inSqs();
      emptyLooks =
        total && total.waiting + total.scheduled + total.running + inFlight === 0 ? emptyLooks + 1 : 0;
      return emptyLooks >= 3;
    });
  }

  readonly report = (error: unknown): void => {
    this.violations.push({ promise: 'process', message: (error as Error).message });
  };
}
