import { runScript } from '../script.js';
import {
  type Commit,
  type Gate,
  HISTORY_STATES,
  type ListSize,
  type Scan,
  type SizeOptions,
  type StoredJob,
  type WorkerRecord,
} from '../store.js';
import { queuesToWake, type Watchers } from '../watchers.js';
import { type LeasePlaces, SqlLeases } from './leases.js';
import { SqlReads } from './reads.js';

export const UNFORGOTTEN_STATES = ['scheduled', 'waiting', 'parked', 'running', 'failed', ...HISTORY_STATES];

/** Tells a store's own watchers of its commit, sooner than its polling would. */
export function announce(watchers: Watchers, commit: Commit): void {
  watchers.wake(queuesToWake(commit));
}

/** The part of the seam that the SQL stores share. Each adds its own hot statements. */
export abstract class SqlStore {
  readonly lanes: number;
  readonly #reads: SqlReads;
  readonly #leases: SqlLeases;
  readonly #now: () => string;

  constructor(places: LeasePlaces) {
    this.lanes = places.lanes;
    this.#reads = new SqlReads(places.jobs, places.tables);
    this.#leases = new SqlLeases(places);
    this.#now = () => places.now();
  }

  async get(ids: readonly string[]): Promise<StoredJob[]> {
    return runScript(this.#reads.get(ids));
  }

  async scan(scan: Scan): Promise<StoredJob[]> {
    return runScript(this.#reads.scan(scan));
  }

  async labelled(
    label: string,
    limit: number,
    after?: StoredJob['handle'],
    ascending?: boolean,
  ): Promise<StoredJob[]> {
    return runScript(this.#reads.labelled(label, limit, after, ascending));
  }

  async running(worker?: string): Promise<StoredJob[]> {
    return runScript(this.#reads.running(worker));
  }

  sizes(states: readonly ListSize['state'][], options?: SizeOptions): Promise<ListSize[]> {
    return this.#reads.sizes(states, this.#now(), options);
  }

  async gates(keys: readonly string[]): Promise<Gate[]> {
    return runScript(this.#reads.gates(keys));
  }

  scanGates(prefix: string, limit: number, afterKey?: string): Promise<Gate[]> {
    return this.#reads.scanGates(prefix, limit, afterKey);
  }

  register(worker: string, leaseMs: number, info: string): Promise<void> {
    return this.#leases.register(worker, leaseMs, info);
  }

  renew(worker: string, leaseMs: number): Promise<boolean> {
    return this.#leases.renew(worker, leaseMs);
  }

  workers(): Promise<WorkerRecord[]> {
    return this.#leases.workers();
  }

  retire(worker: string, when: 'now' | 'if_expired'): Promise<boolean> {
    return this.#leases.retire(worker, when);
  }

  unregister(worker: string): Promise<void> {
    return this.#leases.unregister(worker);
  }
}
