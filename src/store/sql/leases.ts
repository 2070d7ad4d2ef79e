import type { WorkerRecord } from '../store.js';
import { type SqlConnection, textOf } from './connection.js';
import type { Tables } from './tables.js';

export interface LeasePlaces {
  /** Where the leases are. On SQLite that is a file of their own. */
  leases: SqlConnection;
  /** Where the jobs are, and with them the lanes that fence a worker's exchanges. */
  jobs: SqlConnection;
  tables: Tables;
  lanes: number;
  /** An SQL expression for the store's clock. */
  now(): string;
  /** Hears the store's time, for a process that makes no other call from which to learn it. */
  onTime?(time: number, sentAt: number): void;
}

/** Workers and their leases, the same on every SQL store. */
export class SqlLeases {
  readonly #places: LeasePlaces;

  constructor(places: LeasePlaces) {
    this.#places = places;
  }

  // The lease comes first and goes last, so lanes without one belong to a worker that is gone.
  async register(worker: string, leaseMs: number, info: string): Promise<void> {
    const { leases, jobs, tables, lanes } = this.#places;
    const unlessKnown =
      jobs.dialect === 'mysql' ? 'ON DUPLICATE KEY UPDATE worker = worker' : 'ON CONFLICT DO NOTHING';
    await leases.run(
      `INSERT INTO ${tables.leases} (worker, expires_at, retired, info)
       VALUES (?, ${this.#places.now()} + ${leaseMs}, 0, ?) ${unlessKnown}`,
      [worker, info],
    );
    if (!(await this.renew(worker, leaseMs))) return;
    // The last is for exchanges that wait for a lock.
    const rows = Array.from({ length: lanes + 1 }, (_, lane) => `(?, ${lane})`);
    await jobs.run(
      `INSERT INTO ${tables.lanes} (worker, lane) VALUES ${rows.join(', ')} ${unlessKnown}`,
      rows.map(() => worker),
    );
  }

  async renew(worker: string, leaseMs: number): Promise<boolean> {
    const { leases, tables } = this.#places;
    const renewed = await leases.run(
      `UPDATE ${tables.leases} SET expires_at = ${this.#places.now()} + ${leaseMs} WHERE worker = ? AND retired = 0`,
      [worker],
    );
    return renewed === 1;
  }

  async workers(): Promise<WorkerRecord[]> {
    const { leases, jobs, tables } = this.#places;
    const withLanes = await jobs.rows(`SELECT worker FROM ${tables.lanes} WHERE lane = 0`);
    const sentAt = Date.now();
    const rows = await leases.rows(
      `SELECT worker, expires_at, retired, info, ${this.#places.now()} AS read_at FROM ${tables.leases}`,
    );
    if (rows[0]) this.#places.onTime?.(Number(rows[0].read_at), sentAt);
    const workers = new Map<string, WorkerRecord>();
    // A power cut can take a lease and leave the jobs, which must still be recovered.
    for (const id of withLanes.map((row) => textOf(row.worker))) {
      workers.set(id, { id, expiresAt: 0, retired: true, info: '' });
    }
    for (const row of rows) {
      const id = textOf(row.worker);
      const retired = Number(row.retired) === 1;
      workers.set(id, { id, expiresAt: Number(row.expires_at), retired, info: textOf(row.info) });
    }
    return [...workers.values()];
  }

  async retire(worker: string, when: 'now' | 'if_expired'): Promise<boolean> {
    const { leases, jobs, tables } = this.#places;
    const condition = when === 'now' ? '' : `AND expires_at <= ${this.#places.now()}`;
    await leases.run(`UPDATE ${tables.leases} SET retired = 1 WHERE worker = ? ${condition}`, [worker]);
    const alive = await leases.rows(`SELECT worker FROM ${tables.leases} WHERE worker = ? AND retired = 0`, [
      worker,
    ]);
    if (alive.length > 0) return false;
    // An exchange in flight has its lane locked, so this waits for it, and its claims are seen afterwards.
    await jobs.run(`DELETE FROM ${tables.lanes} WHERE worker = ?`, [worker]);
    return true;
  }

  async unregister(worker: string): Promise<void> {
    await this.#places.leases.run(`DELETE FROM ${this.#places.tables.leases} WHERE worker = ?`, [worker]);
  }
}
