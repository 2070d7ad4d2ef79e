import { CLOCK_GATE, type ClockState } from '../gates/clock.js';
import type { GateView } from '../gates/view.js';
import { jobsInOrder, type Place, placeOf } from '../inspect/scan.js';
import { utc } from '../inspect/words.js';
import { isAhead, TOLERATED_STEP_MS } from '../store/ahead.js';
import { formatDuration } from '../job/duration.js';
import { openRecord } from '../job/record.js';
import { restartWait } from '../job/restart-wait.js';
import { commitAll } from '../queue/commit.js';
import type { QueueCore } from '../queue/core.js';
import type { Step } from '../queue/draft.js';
import { moveJob } from '../queue/steps.js';
import type { Store, StoredJob } from '../store/store.js';
import type { Chore } from './chore.js';

const LAST_JOBS_READ = 8;
const JOBS_AT_ONCE = 100;

interface Check extends ClockState {
  /** Set until every scheduled job has been looked at, which may take several turns. */
  search?: { after?: Place } | undefined;
}

/** Finds that the store's clock has been set back, says so, and frees the jobs that it left scheduled far ahead. */
export const checkingClock: Chore = {
  name: 'clock',
  every: 20_000,
  async run(core, goOn) {
    const store = await core.store();
    const foundAt = await timeAheadOfLastJobs(store);
    const { search, newsAt } = await core.commit((gates) => check(gates, foundAt));
    if (newsAt !== undefined) report(core, newsAt);
    if (!search) return;

    const after = await restartWaits(store, search.after, goOn);
    await core.commit((gates) => {
      gates.write(CLOCK_GATE, { ...gates.read<Check>(CLOCK_GATE), search: after && { after } });
    });
  },
};

function check(
  gates: GateView,
  foundAt: number | undefined,
): Pick<Check, 'search'> & { newsAt: number | undefined } {
  const { now } = gates;
  // Of a store that has never been checked, nothing is known.
  const last = gates.read<Check>(CLOCK_GATE) ?? { seenAt: now, search: {} };
  const isFoundAnew = isAhead(foundAt, Math.max(last.aheadAt ?? 0, now));
  const newsAt = isAhead(last.seenAt, now) ? last.seenAt : isFoundAnew ? foundAt : undefined;
  const search = (newsAt ?? foundAt) === undefined ? last.search : {};
  gates.write(CLOCK_GATE, { seenAt: now, aheadAt: newsAt ?? last.aheadAt, search } satisfies Check);
  return { search, newsAt };
}

// No check may have fallen into the time when the clock was ahead. The jobs of that time tend to be due last.
async function timeAheadOfLastJobs(store: Store): Promise<number | undefined> {
  let read = 0;
  for await (const job of dueLastFirst(store)) {
    const since = restartWait(openRecord(job), store.now())?.since;
    if (since !== undefined || ++read === LAST_JOBS_READ) return since;
  }
  return undefined;
}

/** Gives how far it came, or nothing if it came to the end. */
async function restartWaits(
  store: Store,
  after: Place | undefined,
  goOn: () => Promise<boolean>,
): Promise<Place | undefined> {
  const steps: Step<boolean>[] = [];
  let read = 0;
  for await (const stored of dueLastFirst(store, after)) {
    const job = openRecord(stored);
    const transition = restartWait(job, store.now())?.transition;
    if (transition) steps.push((draft) => moveJob(draft, job, transition));
    if (++read % JOBS_AT_ONCE > 0) continue;
    await commitAll(store, steps.splice(0));
    if (!(await goOn())) return placeOf(stored);
  }
  await commitAll(store, steps);
  return undefined;
}

function dueLastFirst(store: Store, after?: Place): AsyncGenerator<StoredJob> {
  return jobsInOrder(store, {
    state: 'scheduled',
    descending: true,
    min: store.now() + TOLERATED_STEP_MS,
    after,
  });
}

function report(core: QueueCore, aheadAt: number): void {
  const aheadMs = aheadAt - core.now();
  core.log.warn(
    { aheadMs },
    `The store's clock has been set back: it has shown ${utc(aheadAt)}, which is ${formatDuration(aheadMs)} ahead. ` +
      'Schedules, limits, delays and backoffs go on from now. Jobs that were put off until a Date keep their due times.',
  );
}
