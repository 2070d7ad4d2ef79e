import { writeSync } from 'node:fs';
import { DoggedError } from '../errors.js';
import type { QueueCore } from '../queue/core.js';
import { throughOutage } from '../queue/patience.js';
import { isInMemory } from '../queue/store-url.js';
import { displayUrl } from '../store/settings.js';
import { startChores } from '../worker/chores.js';
import { profileOf } from '../worker/identity.js';
import { settingsFor, warnAtStart } from '../worker/start-up.js';
import { upgradeCompositions } from '../worker/upgrade-compositions.js';
import { monotonicNow } from '../worker/watchdog/monotonic.js';
import { type LastReport, REPORT_FD } from '../worker/watchdog/protocol.js';
import type { Watchdog } from '../worker/watchdog/watchdog.js';
import { onSupervisor, tellSupervisor } from './channel.js';
import type { Start } from './messages.js';
import { Supervised } from './supervised.js';

/** The life of a worker process once its config is loaded. It rejects only if the process cannot start. */
export async function serve(core: QueueCore, watchdog: Watchdog): Promise<void> {
  const settings = core.storeSettings();
  if (isInMemory(settings)) {
    const remedy = 'Give it a file, or run jobs inside the application with queue.work().';
    throw new DoggedError(
      'invalid_config',
      `The url is "${settings.url}", which no other process can reach. ${remedy}`,
    );
  }
  // The jobs' modules may set variables too, and all three connections must be made with the same ones.
  await core.registry();
  const env = { ...process.env };
  watchdog.connect(settings, env);
  const stopped = new AbortController();
  onSupervisor('stop', () => stopped.abort());
  const starting = new Promise<Start>((resolve) => onSupervisor('start', resolve));
  await tellSupervisor({ type: 'loaded', settings, lease: core.config.lease, env });

  const start = await starting;
  const supervised = await prepare(core, start, watchdog, stopped.signal);
  const { worker } = supervised;
  const store = await core.store();
  void store.lost?.then(({ message }) => tellSupervisor({ type: 'store_lost', message }));
  const decide = async (ids: string[]): Promise<void> => {
    // A job that is not decided here is decided when it is next claimed.
    const jobs = ids.length > 0 ? await store.get(ids).catch(() => []) : [];
    worker.decideRecorded(jobs.filter((job) => job.state === 'waiting'));
  };
  onSupervisor('decide', ({ ids }) => void decide(ids));
  stopped.signal.addEventListener('abort', () => worker.stop());
  if (stopped.signal.aborted) worker.stop();
  takeOverProcess(supervised);

  await tellSupervisor({ type: 'ready' });
  await decide(start.undecided);
  await worker.start();
  const stopChores = start.kind === 'shared' ? startChores(core) : undefined;
  const reason = await worker.finished;
  await tellSupervisor({ type: 'finished', reason });
  await stopChores?.();
}

async function prepare(
  core: QueueCore,
  start: Start,
  watchdog: Watchdog,
  stopped: AbortSignal,
): Promise<Supervised> {
  const patiently = <T>(call: () => Promise<T>): Promise<T> =>
    throughOutage(call, () => start.waitsForStore && !stopped.aborted);
  const { id, kind, request } = start;
  const registry = await core.registry();
  const settings = { ...settingsFor(request, registry), ...(kind === 'alone' && { queues: [] }) };
  const store = await patiently(() => core.store());
  if (kind === 'shared' && !start.waitsForStore) await (await core.sqs())?.refuseIfUnusable(settings.queues);
  await patiently(() => upgradeCompositions(core));
  const jobs = registry.runnable(settings.flags);
  const context = await core.context();
  const supervised = new Supervised({ core, store, id, context, jobs, settings }, start, watchdog);

  const profile = profileOf(core, kind === 'alone' ? 'alone' : 'supervised', jobs, settings);
  const lease = { worker: id, profile, settings: core.storeSettings(), lease: core.config.lease };
  await patiently(() =>
    watchdog.guard(lease, supervised, { board: supervised.board.memory, grace: request.grace }),
  );
  if (kind === 'shared') {
    const queues = settings.queues.map((queue) => queue.name);
    const fields = { worker: id, store: lease.settings.kind, url: displayUrl(lease.settings.url), queues };
    core.log.info(
      fields,
      `Worker ${id} serves ${queues.join(', ')} on ${fields.url}, ${settings.concurrency} at a time.`,
    );
    if (!start.waitsForStore) await warnAtStart(core, store, registry);
  }
  return supervised;
}

function takeOverProcess(supervised: Supervised): void {
  process.on('uncaughtException', (error) => supervised.onUncaught(error));
  process.on('unhandledRejection', (reason) => supervised.onUncaught(reason));
  // systemd signals every process of a service, not only the supervisor.
  for (const signal of ['SIGTERM', 'SIGINT'] as const) process.on(signal, () => supervised.retire('signal'));

  // A handler that calls process.exit leaves time to say which jobs had started, and which were done.
  process.on('exit', () => {
    const attempts = supervised.board.close();
    if (attempts.length === 0) return;
    const report: LastReport = { type: 'last', reason: 'exit', at: monotonicNow(), attempts };
    writeSync(REPORT_FD, `${JSON.stringify(report)}\n`);
  });
}
