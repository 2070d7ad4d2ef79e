import { hash } from 'node:crypto';
import type { Outgoing } from '../job/outgoing.js';
import type { EndState, Failure } from '../job/record.js';
import type { StoredJob } from '../store/store.js';
import type { ChainPlace } from './chain.js';

/**
 * What a reducer sees. All that it reads is checked, and all that it writes is applied, in the commit that
 * moves its job. It may be run again with newer states, so it must have no other effect.
 */
export interface GateView {
  readonly now: number;
  read<State>(key: string): State | undefined;
  /** After `expiresAt` the gate may be swept away, so its state must by then mean the same as none. */
  write(key: string, state: unknown, expiresAt?: number): void;
  remove(key: string): void;
  wake(lot: string, count: number): void;
}

/** A gate key or a label for users' text of any length, case or script, in a form that every store keeps apart. */
export function keyFor(kind: string, ...parts: string[]): string {
  return `${kind}/${hash('sha256', JSON.stringify(parts), 'base64url').slice(0, 27)}`;
}

/** What a reducer sees when it also looks at jobs, or queues some. */
export interface JobsView extends GateView {
  /** As it was a moment ago. Only a move of the job checks that it still is. */
  job(id: string): StoredJob | undefined;
  /** The rank of the queue's next waiting job of this priority, a moment ago. */
  firstRank(queue: string, priority: number): number | undefined;
  add(job: Outgoing): { id: string; duplicate: boolean };
  linkMoved(place: ChainPlace, to: EndState | 'pending'): void;
  /** Notes a failure that this commit stores, and that `job` therefore does not show. */
  noteFailure(failure: Failure): void;
  /** Nothing unless the job is failed. */
  failureOf(id: string): Failure | undefined;
}

/** A key under `index` that sorts the newest first. */
export function indexGate(index: string, { id, createdAt }: { id: string; createdAt: number }): string {
  return keyFor(`${index}${9_999_999_999_999 - createdAt}`, id);
}
