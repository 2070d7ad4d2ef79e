import { CONTROL_GATE, controlOf } from '../../gates/control.js';
import { formatDuration } from '../../job/duration.js';
import { lastAttempt } from '../../job/ledger.js';
import { isFinished, type JobRecord } from '../../job/record.js';
import type { QueueCore } from '../../queue/core.js';
import { hookNameOf } from '../../queue/registry.js';
import { liveWorkers, type WorkerInfo, workersServing } from '../workers.js';
import type { Verdict } from './explanation.js';
import { counted, utc } from '../words.js';
import { waitsFor } from './limits.js';

type Wait = Omit<Verdict, 'about'>;

interface Scene {
  now: number;
  workers: WorkerInfo[];
  paused: string[];
}

/** What each job that has not ended waits for. `callIt` gives a sentence's first words. */
export async function waitVerdicts(
  core: QueueCore,
  jobs: readonly JobRecord[],
  callIt: (job: JobRecord) => string,
): Promise<Verdict[]> {
  const open = jobs.filter((job) => !isFinished(job.stored.state));
  if (open.length === 0) return [];
  const store = await core.store();
  const [workers, [control]] = await Promise.all([liveWorkers(core), store.gates([CONTROL_GATE])]);
  const scene = { now: store.now(), workers, paused: controlOf(control).paused };
  const waits = await Promise.all(
    open.map(async (job) => {
      const it = callIt(job);
      if (job.stored.state === 'running') return forRecovery(job, it, scene);
      const limit = await waitsFor(store, job);
      const first = limit ? { text: limit.replace(/^It\b/, () => it) } : forTime(job, it, scene);
      const found = [first, forResume(job, it, scene), forWorker(job, it, scene)];
      return found.some(Boolean) ? found : forTurn(job, it, scene);
    }),
  );
  return waits.flat().flatMap((wait) => (wait ? [{ about: 'waiting' as const, ...wait }] : []));
}

function forRecovery({ stored }: JobRecord, it: string, { workers }: Scene): Wait | undefined {
  if (workers.some((worker) => worker.id === stored.holder)) return undefined;
  return {
    text: `${it} is held by ${stored.holder}, whose lease has ended, and waits for another worker to recover it.`,
    advice: workers.length === 0 ? 'No worker is running. Start one with "dogged work".' : undefined,
  };
}

function forTime({ stored, ledger }: JobRecord, it: string, { now }: Scene): Wait | undefined {
  if (stored.state !== 'scheduled' || stored.at <= now || ledger.unknownSince !== undefined) return undefined;
  const last = lastAttempt(ledger);
  const isReplayed = ledger.replays?.at(-1)?.afterAttempt === (last?.number ?? 0);
  const what = isReplayed
    ? 'its turn in a paced replay'
    : !last
      ? 'its delay'
      : last.outcome === 'released' || last.outcome === 'snoozed'
        ? `the delay with which attempt ${last.number} ${last.outcome} it`
        : `its backoff after attempt ${last.number} (${last.outcome})`;
  return {
    text: `${it} waits for ${what}, and is due at ${utc(stored.at)}, in ${formatDuration(stored.at - now)}.`,
  };
}

function forResume({ stored: { queue } }: JobRecord, it: string, { paused }: Scene): Wait | undefined {
  if (!paused.includes(queue)) return undefined;
  return {
    text: `${it} is on the queue "${queue}", which is paused.`,
    advice: `Run "dogged resume ${queue}".`,
  };
}

function forWorker(
  { stored, envelope, ledger }: JobRecord,
  it: string,
  { workers }: Scene,
): Wait | undefined {
  const { queue } = stored;
  const serving = workersServing(workers, queue);
  if (serving.length === 0) {
    return {
      text: `${it} is on the queue "${queue}", and no worker serves this queue.`,
      advice: `Start one with "dogged work --queue ${queue}".`,
    };
  }
  const isKnown = serving.some(({ jobs }) =>
    Object.keys(jobs).some((name) => name === envelope.name || hookNameOf(name) === envelope.name),
  );
  if (isKnown && ledger.unknownSince === undefined) return undefined;
  if (isKnown)
    return {
      text: `${it} met a worker that did not know its name, and is offered again at ${utc(stored.at)}.`,
    };
  return {
    text: `${it} waits for a worker that knows the job "${envelope.name}": none that serves "${queue}" does.`,
    advice:
      'Add it to "jobs" in their config and run "dogged restart". It fails an hour after a worker first met it.',
  };
}

function forTurn({ stored: { queue } }: JobRecord, it: string, { workers }: Scene): Wait {
  const serving = workersServing(workers, queue);
  const slots = serving.reduce((sum, worker) => sum + worker.concurrency, 0);
  const busy = serving.reduce((sum, worker) => sum + worker.running.length, 0);
  return {
    text: `${it} is due, and waits for its turn: "${queue}" has ${counted(serving.length, 'worker')}, with ${busy} of ${counted(slots, 'slot')} busy.`,
    advice: busy >= slots ? 'To run it sooner, raise --concurrency or start more workers.' : undefined,
  };
}
