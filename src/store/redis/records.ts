import type { NewJob, Placement, StoredJob, StoredState } from '../store.js';

// A job is up to three strings, each kept under its handle. lua/layout.ts reads the same fields.
//
//   record  id, rememberUntil, labels, queue, rank, at, body          written at insertion
//   place   revision, state, holder, queue, at, rank, bytes, ledger   written by each move
//   claim   revision, 'running', holder, queue, at                    while it runs; overrides the place
//
// A job with no place is waiting as it was inserted. So a dispatch writes one string, and no move copies a body.

/** No text that a store is given holds these. */
export const FIELD = '\x1f';
export const ITEM = '\x1e';

/** Jobs as a script gives them: lists that run side by side, the first three joined by ITEM. */
export type JobColumns = [handles: string, claims: string, places: string, records: string[]];

type PlaceFields = [string, StoredState, string, string, string, string, string, string];

export function recordOf({ id, rememberUntil, labels, queue, rank, at, body }: NewJob): string {
  return `${id}\x1f${rememberUntil}\x1f${labels.length > 0 ? labels.join(' ') : ''}\x1f${queue}\x1f${rank}\x1f${at}\x1f${body}`;
}

export function needsPlace({ state, ledger }: NewJob): boolean {
  return state !== 'waiting' || ledger !== '';
}

/** How a place or a claim begins. */
export function fenceOf(revision: number, { state, holder }: Placement): string {
  return `${revision}\x1f${state}\x1f${holder}\x1f`;
}

export function placeOf(fence: string, { queue, at, rank, ledger }: Placement, bytes: number): string {
  return `${fence}${queue}\x1f${at}\x1f${rank}\x1f${bytes}\x1f${ledger}`;
}

export function jobsOf(columns: readonly [...JobColumns, ...unknown[]]): StoredJob[] {
  const handles = new Parts(columns[0], ITEM);
  const claims = new Parts(columns[1], ITEM);
  const places = new Parts(columns[2], ITEM);
  return columns[3].map((record) => {
    const job = insertedJob(handles.next(), record);
    const place = places.next();
    const claim = claims.next();
    if (place) applyPlace(job, place);
    if (claim) applyClaim(job, claim);
    return job;
  });
}

/** The parts of a text in turn, and then ''. Unlike `split`, it does not search a body for separators. */
class Parts {
  readonly #text: string;
  readonly #separator: string;
  #from = 0;

  constructor(text: string, separator: string) {
    this.#text = text;
    this.#separator = separator;
  }

  next(): string {
    const from = this.#from;
    const end = this.#text.indexOf(this.#separator, from);
    this.#from = end < 0 ? this.#text.length : end + 1;
    return end < 0 ? this.#text.slice(from) : this.#text.slice(from, end);
  }

  skip(): this {
    this.#from = this.#text.indexOf(this.#separator, this.#from) + 1;
    return this;
  }

  rest(): string {
    return this.#text.slice(this.#from);
  }
}

export function forgottenJob(id: string, handle: string): StoredJob {
  const nothing = { queue: '', rank: 0, at: 0, holder: '', ledger: '', body: '', revision: 0 };
  return { ...nothing, id, state: 'forgotten', handle };
}

function insertedJob(handle: string, record: string): StoredJob {
  const fields = new Parts(record, FIELD);
  const id = fields.next();
  const queue = fields.skip().skip().next();
  const rank = Number(fields.next());
  const at = Number(fields.next());
  return {
    id,
    queue,
    state: 'waiting',
    rank,
    at,
    holder: '',
    ledger: '',
    body: fields.rest(),
    revision: 0,
    handle,
  };
}

function applyPlace(job: StoredJob, place: string): void {
  const [revision, state, holder, queue, at, rank, , ledger] = place.split(FIELD) as PlaceFields;
  job.revision = Number(revision);
  job.state = state;
  job.holder = holder;
  job.queue = queue;
  job.at = Number(at);
  job.rank = Number(rank);
  job.ledger = ledger;
}

function applyClaim(job: StoredJob, claim: string): void {
  const [, , holder, , at] = claim.split(FIELD) as PlaceFields;
  markRunning(job, holder, Number(at));
}

export function markRunning(job: StoredJob, worker: string, since: number): void {
  job.state = 'running';
  job.holder = worker;
  job.at = since;
}
