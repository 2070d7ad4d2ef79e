import type { ChainPlan } from '../gates/chain.js';
import type { DebounceTicket } from '../gates/debounce.js';
import type { When } from './duration.js';
import type { Envelope } from './record.js';
import type { Level } from './rules.js';

/** A job that is checked and encoded, and lacks only the store's time. Plain data. */
export interface Outgoing {
  id: string;
  /** The id was made for this job, so no earlier job can have it. */
  isFresh: boolean;
  /** How long the id stays known at the least. */
  rememberFor: number;
  queue: string;
  envelope: Omit<Envelope, 'dispatchedAt' | 'dueAt' | 'isRelative' | 'deadline'>;
  payloadText: string;
  /** For a transport that has message groups: the job's ordered key, or else its tenant. */
  group?: { key: string; isOrdered: boolean };
  /** When it was dispatched, if it has waited in a transport since. */
  sentAt?: number;
  debounce?: DebounceTicket;
  /** This is no job, but a whole chain under the id. */
  chain?: ChainPlan;
  delay: When | undefined;
  deadline: { when: When; level: Level } | undefined;
}
