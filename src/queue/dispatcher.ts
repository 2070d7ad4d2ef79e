import { inCleanContext } from '../async-context.js';
import { isUnavailable, StoreUnavailableError } from '../errors.js';
import type { Outgoing } from '../job/outgoing.js';
import type { Earlier } from './commit.js';
import { DispatchLine, JOBS_A_WRITE, type Portion, type Request } from './dispatch-line.js';
import type { Step } from './draft.js';
import { addJob, type Dispatched } from './steps.js';
import { Turns } from './turns.js';

/** With fewer jobs, a write costs more than is won by sending it early. */
const FEWEST_TO_OVERLAP = 16;

export interface JobWriter {
  write(steps: Step<Dispatched>[], behind?: Earlier): Promise<Dispatched[]>;
  /** Whether the store takes a write behind one that is in flight. */
  canOverlap(): boolean;
}

interface Write extends Portion {
  results: Promise<Dispatched[]>;
}

/**
 * Writes jobs in the order in which they came. Those of one turn of the event loop share a write, and so do those
 * that come during a write. Where it can, it has the store work on one write while it makes the next.
 */
export class Dispatcher {
  readonly #writer: JobWriter;
  readonly #line = new DispatchLine();
  readonly #turns = new Turns();
  #flushing: Promise<void> | undefined;

  constructor(writer: JobWriter) {
    this.#writer = writer;
  }

  send(jobs: readonly Outgoing[]): Promise<Dispatched[]> {
    return new Promise((resolve, reject) => {
      if (jobs.length === 0) return resolve([]);
      this.#line.add(jobs, resolve, reject);
      // The writes carry the jobs of later callers too.
      this.#flushing ??= inCleanContext(() => this.#flush());
    });
  }

  /** Resolves when all that was sent has been answered. */
  async idle(): Promise<void> {
    await this.#flushing;
  }

  async #flush(): Promise<void> {
    await new Promise<void>((goOn) => this.#turns.atEnd(goOn));
    for (let write: Write | undefined = this.#begin(); write; write ??= this.#begin()) {
      const behind: Write | undefined = this.#beginBehind(write);
      try {
        this.#line.answer(await write.results);
        write = behind;
      } catch (error) {
        await this.#recover(error, write as Write, behind);
        write = undefined;
      }
      await new Promise<void>((goOn) => this.#turns.afterAnswer(goOn));
    }
    this.#flushing = undefined;
  }

  #begin(): Write | undefined {
    const { untaken, nextJob, leftOfNext } = this.#line;
    if (!nextJob) return undefined;
    const most = Math.min(untaken, JOBS_A_WRITE);
    const isShared = most >= 2 * FEWEST_TO_OVERLAP && isPlain(nextJob) && this.#writer.canOverlap();
    // A lone call that one write can hold stays whole: `dispatch --file` names the line to go on from by that.
    const half = Math.min(most, Math.max(Math.ceil(most / 2), leftOfNext));
    return this.#write(this.#line.take(isShared ? half : most));
  }

  #beginBehind({ jobs, results, requests }: Write): Write | undefined {
    const { untaken, nextJob } = this.#line;
    if (untaken < FEWEST_TO_OVERLAP || !this.#writer.canOverlap() || requests[0]?.isAlone) return undefined;
    const last = jobs.at(-1) as Outgoing;
    if (!isPlain(last) || !isPlain(nextJob as Outgoing)) return undefined;
    const write = this.#write(this.#line.take(JOBS_A_WRITE / 2, isPlain), { id: last.id, stored: results });
    // It fails if the one before it does, and may do so before anyone awaits it.
    write.results.catch(() => {});
    return write;
  }

  #write({ jobs, requests }: Portion, behind?: Earlier): Write {
    const steps = jobs.map(
      (job): Step<Dispatched> =>
        (draft) =>
          addJob(draft, job),
    );
    return { jobs, requests, results: this.#writer.write(steps, behind) };
  }

  /** The write behind a failed one cannot have been stored unless that one was. */
  async #recover(error: unknown, { requests }: Write, behind: Write | undefined): Promise<void> {
    await behind?.results.catch(() => {});
    if (isUnavailable(error)) {
      // Those behind it have waited through the same outage.
      const sent = new Set(requests.concat(behind?.requests ?? []));
      this.#line.reject(Number.POSITIVE_INFINITY, (request) => explain(error, request, sent.has(request)));
    } else if (requests.length > 1 && (await this.#isConnected())) {
      // The store may have refused just one of the jobs, which must fail alone.
      for (const request of requests) request.isAlone = true;
      this.#line.putBack();
    } else {
      this.#line.reject(requests.length, (request) => explain(error, request, true));
    }
  }

  // A write of nothing only connects. A wrong password is not worth a try for each job.
  #isConnected(): Promise<boolean> {
    return this.#writer.write([]).then(
      () => true,
      () => false,
    );
  }
}

/** It is stored under its new id whatever the store holds, and touches nothing else. */
function isPlain({ isFresh, delay, chain, debounce, group, envelope }: Outgoing): boolean {
  const { unique, batch, tags, operationKey } = envelope;
  return (
    isFresh && (delay ?? chain ?? debounce ?? group ?? unique ?? batch ?? tags ?? operationKey) === undefined
  );
}

function explain(error: unknown, { jobs, results }: Request, wasSent: boolean): unknown {
  const progress =
    results.length > 0 ? ` The first ${results.length} of ${jobs.length} jobs were stored.` : '';
  if (!isUnavailable(error)) {
    if (progress && error instanceof Error) error.message += progress;
    return error;
  }
  const isInDoubt = wasSent && error.mayHaveBeenStored;
  const subject = progress ? 'The others' : jobs.length > 1 ? 'The jobs' : `The job (id ${jobs[0]?.id})`;
  const verdict = isInDoubt
    ? `${subject} may have been stored. To repeat a dispatch safely, give it an id.`
    : `${subject} ${progress || jobs.length > 1 ? 'were' : 'was'} not stored.`;
  return new StoreUnavailableError(`${error.message}${progress} ${verdict}`, isInDoubt, { cause: error });
}
