import { setImmediate as nextTurn, setTimeout as pause } from 'node:timers/promises';
import { reviewingEffects } from '../effects/upkeep.js';
import { isUnavailable, messageOf } from '../errors.js';
import { CONTROL_GATE, controlOf } from '../gates/control.js';
import { takeTurn } from '../gates/turn.js';
import { alertChores } from '../inspect/alerts/evaluate.js';
import { failedChores } from '../inspect/failed/chores.js';
import { isFinished } from '../job/record.js';
import type { QueueCore } from '../queue/core.js';
import { runSchedules } from '../queue/schedules.js';
import { tellWorkers } from '../queue/steer.js';
import type { Chore } from './chore.js';
import { checkingClock } from './clock.js';
import { pruneHistory } from './history.js';

const SWEPT_AT_ONCE = 2000;
/** A long wait is taken in parts, in case the machine sleeps or its clock is set. */
const LONGEST_SCHEDULE_WAIT_MS = 30_000;
const SCHEDULE_RETRY_MS = 1000;

const pruning: Chore = {
  name: 'history',
  every: 20_000,
  async run(core, goOn) {
    const store = await core.store();
    await pruneHistory(store, core.config.history, goOn);
    while ((await goOn()) && (await store.sweep(SWEPT_AT_ONCE)));
  },
};

const forgettingCancels: Chore = {
  name: 'cancels',
  every: 20_000,
  async run(core) {
    const store = await core.store();
    const asked = controlOf((await store.gates([CONTROL_GATE]))[0]).cancelled;
    if (asked.length === 0) return;
    const open = (await store.get(asked)).filter(
      (job) => job.state !== 'forgotten' && !isFinished(job.state),
    );
    const ended = asked.filter((id) => !open.some((job) => job.id === id));
    if (ended.length > 0)
      await tellWorkers(core, ({ cancelled }) => ({
        cancelled: cancelled.filter((id) => !ended.includes(id)),
      }));
  },
};

export function choresOf(core: QueueCore): Chore[] {
  return [
    checkingClock,
    pruning,
    forgettingCancels,
    reviewingEffects,
    ...failedChores(core),
    ...alertChores(core.config.alerts),
  ];
}

/** Runs the chore if no worker has within its interval. */
export async function doIfDue(core: QueueCore, chore: Chore, goOn: () => Promise<boolean>): Promise<void> {
  if (await core.commit((draft) => takeTurn(draft, chore.name, chore.every))) await chore.run(core, goOn);
}

/** Does the chores that are due, now and from then on. Gives the function that stops it. */
export function startChores(core: QueueCore): () => Promise<void> {
  const stopped = new AbortController();
  const { signal } = stopped;
  const loops = choresOf(core).map(async (chore) => {
    while (!signal.aborted) {
      // A turn ends in time for the next worker's, and even a worker that runs one job gives it a moment.
      const startedAt = performance.now();
      const goOn = async (): Promise<boolean> => {
        await nextTurn();
        return performance.now() - startedAt < (signal.aborted ? 250 : chore.every * 0.9);
      };
      await doIfDue(core, chore, goOn).catch((error: unknown) => {
        if (!isUnavailable(error))
          core.log.error({ chore: chore.name }, `Upkeep failed: ${messageOf(error)}`);
      });
      await pause(Math.max(0, startedAt + chore.every * 1.01 - performance.now()), undefined, {
        signal,
      }).catch(() => {});
    }
  });
  if (core.config.schedules.length > 0) loops.push(keepSchedules(core, signal));
  return async () => {
    stopped.abort();
    await Promise.all(loops);
  };
}

// Every worker wakes for every tick, and the first to commit queues its job.
async function keepSchedules(core: QueueCore, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const nextAt = await runSchedules(core).catch((error: unknown) => {
      if (!isUnavailable(error)) core.log.error({}, `The schedules could not be run: ${messageOf(error)}`);
      return core.now() + SCHEDULE_RETRY_MS;
    });
    await pause(Math.min(Math.max(nextAt - core.now(), 1), LONGEST_SCHEDULE_WAIT_MS), undefined, {
      signal,
    }).catch(() => {});
  }
}
