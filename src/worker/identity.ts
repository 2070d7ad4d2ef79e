import { hash, randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { QueueCore } from '../queue/core.js';
import type { KnownJob } from '../queue/registry.js';
import type { ServedQueue } from './wants.js';
import type { WorkerSettings } from './worker.js';

/** For a worker that nobody else can see, and that so needs no heartbeat. */
export const ENDLESS_LEASE_MS = 2 ** 44;

/** What a worker says of itself, for `dogged workers` and `doctor`. */
export interface WorkerProfile {
  host: string;
  pid: number;
  /** Under `dogged work`, shared or running one job alone; or inside the application. */
  kind: 'supervised' | 'alone' | 'in-process';
  /** On the store's clock. */
  startedAt: number;
  /** How far this machine's clock is ahead of the store's. */
  clockSkew: number;
  queues: readonly ServedQueue[];
  concurrency: number;
  lease: number;
  grace: number;
  flags: WorkerSettings['flags'];
  /** For each job's name, a digest of its handler's source and its rules. */
  jobs: Record<string, string>;
}

/** Never the same twice, since a worker that has been reaped can never come back. */
export function newWorkerId(name: string | undefined, pid: number): string {
  const label = (name ?? hostname()).replace(/[^\w.-]/g, '_').slice(0, 60);
  return `${label}:${pid}:${randomBytes(4).toString('hex')}`;
}

export function profileOf(
  core: QueueCore,
  kind: WorkerProfile['kind'],
  jobs: ReadonlyMap<string, KnownJob>,
  { queues, concurrency, flags, grace }: WorkerSettings & { grace: number },
): string {
  const own = [...jobs.values()].filter((job) => !job.isHook).map((job) => job.blueprint);
  const profile: WorkerProfile = {
    host: hostname(),
    pid: process.pid,
    kind,
    startedAt: core.now(),
    clockSkew: Date.now() - core.now(),
    queues,
    concurrency,
    lease: core.config.lease,
    grace,
    flags,
    jobs: Object.fromEntries(own.map((job) => [job.name, digestOf(job, core.config.defaults)])),
  };
  return JSON.stringify(profile);
}

export function digestOf({ schema, result, ...job }: KnownJob['blueprint'], defaults: object): string {
  const source = JSON.stringify([job, defaults], (_, value: unknown) =>
    typeof value === 'function' ? String(value) : value,
  );
  return hash('sha256', source).slice(0, 12);
}
