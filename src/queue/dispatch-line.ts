import type { Outgoing } from '../job/outgoing.js';
import type { Dispatched } from './steps.js';

export const JOBS_A_WRITE = 1000;
export const CHARACTERS_A_WRITE = 2 ** 22;

/** One call of `dispatch` or `dispatchMany`. */
export interface Request {
  readonly jobs: readonly Outgoing[];
  /** One for each job that has been written. */
  readonly results: Dispatched[];
  /** How many of its jobs are written or on their way. */
  taken: number;
  /** It shares no write. */
  isAlone: boolean;
  next: Request | undefined;
  resolve(results: Dispatched[]): void;
  reject(error: unknown): void;
}

/** The jobs of one write, and the requests that they come from. */
export interface Portion {
  jobs: Outgoing[];
  requests: Request[];
}

/** The requests that have no answer yet, in the order in which they came. */
export class DispatchLine {
  /** How many jobs are in no write. */
  untaken = 0;
  #first: Request | undefined;
  #firstUntaken: Request | undefined;
  #last: Request | undefined;

  get nextJob(): Outgoing | undefined {
    return this.#firstUntaken?.jobs[this.#firstUntaken.taken];
  }

  /** How many jobs the next request has left. */
  get leftOfNext(): number {
    return this.#firstUntaken ? this.#firstUntaken.jobs.length - this.#firstUntaken.taken : 0;
  }

  add(jobs: readonly Outgoing[], resolve: Request['resolve'], reject: Request['reject']): void {
    const request = { jobs, results: [], taken: 0, isAlone: false, next: undefined, resolve, reject };
    if (this.#first && this.#last) this.#last.next = request;
    else this.#first = request;
    this.#last = request;
    this.#firstUntaken ??= request;
    this.untaken += jobs.length;
  }

  /** Takes the next jobs, for as long as they `fit` and one write can hold them. */
  take(most: number, fits?: (job: Outgoing) => boolean): Portion {
    const portion: Portion = { jobs: [], requests: [] };
    const { jobs, requests } = portion;
    let characters = 0;
    for (let request = this.#firstUntaken; request && jobs.length < most; request = this.#firstUntaken) {
      const job = request.jobs[request.taken] as Outgoing;
      characters += job.payloadText.length;
      if ((characters > CHARACTERS_A_WRITE && jobs.length > 0) || fits?.(job) === false) break;
      jobs.push(job);
      if (requests.at(-1) !== request) requests.push(request);
      if (++request.taken < request.jobs.length) continue;
      this.#firstUntaken = request.next;
      if (request.isAlone) break;
    }
    this.untaken -= jobs.length;
    return portion;
  }

  /** Takes the results of the earliest write, and answers each request that has all of its own. */
  answer(results: readonly Dispatched[]): void {
    for (const result of results) {
      const request = this.#first as Request;
      if (request.results.push(result) === request.jobs.length) this.#shift().resolve(request.results);
    }
  }

  /** Puts back the jobs of every write that has no results. */
  putBack(): void {
    for (let request = this.#first; request && request.taken > 0; request = request.next) {
      this.untaken += request.taken - request.results.length;
      request.taken = request.results.length;
    }
    this.#firstUntaken = this.#first;
  }

  /** Rejects the first requests. No write may be on its way. */
  reject(count: number, errorFor: (request: Request) => unknown): void {
    this.putBack();
    for (let left = count; left > 0 && this.#first; left--) {
      const request = this.#shift();
      this.untaken -= request.jobs.length - request.taken;
      request.reject(errorFor(request));
    }
    this.#firstUntaken = this.#first;
  }

  #shift(): Request {
    const request = this.#first as Request;
    this.#first = request.next;
    if (!this.#first) this.#last = undefined;
    return request;
  }
}
