import { randomUUID } from 'node:crypto';
import { type ChainPlace, linkMoved } from '../gates/chain.js';
import type { JobsView } from '../gates/view.js';
import type { Outgoing } from '../job/outgoing.js';
import { type EndState, type Failure, failureOf, openRecord } from '../job/record.js';
import type { Commit, Gate, GateWrite, Move, NewJob, StoredJob, Wake } from '../store/store.js';
import { addJob, type Dispatched } from './steps.js';

/** The handle of a job that this draft inserts. */
const NOT_STORED = '';

/** What a draft takes to be true of the store. The commit checks all of it. */
export interface Knowledge {
  /** Each gives nothing for what does not exist, and also for what has yet to be read: the draft is then made again. */
  gate(key: string): Gate | undefined;
  job(id: string): StoredJob | undefined;
  firstRank(queue: string, priority: number): number | undefined;
  readonly hasUnread: boolean;
  readonly knownIds: ReadonlySet<string>;
  /** Readings that are out of date. Not ids: another step may hold a newer reading of the same job. */
  readonly staleJobs: ReadonlySet<StoredJob>;
}

/** One change to the store. It is run again after a conflict, so it must have no other effect. */
export type Step<T> = (draft: Draft) => T;

interface OpenGate {
  expected: string;
  state: unknown;
  expiresAt: number | null;
  isChanged: boolean;
}

/** A commit that steps are putting together. */
export class Draft implements JobsView {
  readonly now: number;
  /** The jobs that reducers have queued: links, members, callbacks and ticks. */
  readonly queued: Outgoing[] = [];
  wakeWatchers = false;
  readonly #knowledge: Knowledge;
  readonly #moves: Move[] = [];
  readonly #inserts: NewJob[] = [];
  readonly #gates = new Map<string, OpenGate>();
  readonly #wakes = new Map<string, number>();
  readonly #touchedIds = new Set<string>();
  /** Made only when a step asks for a job. */
  #insertsById: Map<string, NewJob> | undefined;
  #failures: Map<string, Failure> | undefined;

  constructor(now: number, knowledge: Knowledge) {
    this.now = now;
    this.#knowledge = knowledge;
  }

  /** A step has asked for something that has yet to be read, so this draft will be thrown away. */
  get isTentative(): boolean {
    return this.#knowledge.hasUnread;
  }

  read<State>(key: string): State | undefined {
    return this.#open(key).state as State | undefined;
  }

  write(key: string, state: unknown, expiresAt?: number): void {
    const gate = this.#open(key);
    gate.state = state;
    gate.expiresAt = expiresAt ?? null;
    gate.isChanged = true;
  }

  remove(key: string): void {
    this.write(key, undefined);
  }

  wake(lot: string, count: number): void {
    if (count > 0) this.#wakes.set(lot, (this.#wakes.get(lot) ?? 0) + count);
  }

  job(id: string): StoredJob | undefined {
    this.#insertsById ??= new Map(this.#inserts.map((job) => [job.id, job]));
    const inserted = this.#insertsById.get(id);
    return inserted ? { ...inserted, revision: 0, handle: NOT_STORED } : this.#knowledge.job(id);
  }

  firstRank(queue: string, priority: number): number | undefined {
    return this.#knowledge.firstRank(queue, priority);
  }

  add(job: Outgoing): Dispatched {
    const result = addJob(this, job);
    if (!result.duplicate) this.queued.push(job);
    return result;
  }

  linkMoved(place: ChainPlace, to: EndState | 'pending'): void {
    linkMoved(this, place, to);
  }

  noteFailure(failure: Failure): void {
    (this.#failures ??= new Map()).set(failure.id, failure);
  }

  failureOf(id: string): Failure | undefined {
    const noted = this.#failures?.get(id);
    if (noted) return noted;
    const job = this.job(id);
    return job?.state === 'failed' ? failureOf(id, openRecord(job).ledger) : undefined;
  }

  isKnown(id: string): boolean {
    const { knownIds } = this.#knowledge;
    // Even an empty set would read all of a new id to hash it.
    return knownIds.size + this.#touchedIds.size > 0 && (knownIds.has(id) || this.#touchedIds.has(id));
  }

  /** `isFresh`: its id was made for it, so that no other step can name it. */
  insert(job: NewJob, isFresh: boolean): void {
    if (!isFresh) this.#touchedIds.add(job.id);
    this.#inserts.push(job);
    this.#insertsById?.set(job.id, job);
  }

  canMove(job: StoredJob): boolean {
    return (
      job.handle === NOT_STORED || (!this.#knowledge.staleJobs.has(job) && !this.#touchedIds.has(job.id))
    );
  }

  move(move: Move): void {
    if (move.job.handle === NOT_STORED) {
      const { state, at, holder, ledger } = move;
      Object.assign(this.#insertsById?.get(move.job.id) as NewJob, { state, at, holder, ledger });
      return;
    }
    this.#touchedIds.add(move.job.id);
    this.#moves.push(move);
  }

  toCommit(): Commit {
    const gates: GateWrite[] = [];
    for (const [key, gate] of this.#gates) gates.push({ key, expected: gate.expected, next: nextOf(gate) });
    const wakes: Wake[] = [];
    for (const [lot, count] of this.#wakes) wakes.push({ lot, count });
    return { gates, moves: this.#moves, inserts: this.#inserts, wakes, wakeWatchers: this.wakeWatchers };
  }

  #open(key: string): OpenGate {
    let gate = this.#gates.get(key);
    if (!gate) {
      const stored = this.#knowledge.gate(key);
      const state: unknown = stored ? JSON.parse(stored.state) : undefined;
      gate = { expected: stored?.version ?? '', state, expiresAt: null, isChanged: false };
      this.#gates.set(key, gate);
    }
    return gate;
  }
}

function nextOf({ isChanged, expected, state, expiresAt }: OpenGate): GateWrite['next'] {
  if (!isChanged) return 'keep';
  if (state === undefined) return expected === '' ? 'keep' : 'remove';
  return { version: randomUUID(), state: JSON.stringify(state), expiresAt };
}

export function changesNothing({ gates, moves, inserts, wakes }: Commit): boolean {
  return moves.length + inserts.length + wakes.length === 0 && gates.every((gate) => gate.next === 'keep');
}
