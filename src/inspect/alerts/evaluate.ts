import { randomUUID } from 'node:crypto';
import type { GateView } from '../../gates/view.js';
import type { QueueCore } from '../../queue/core.js';
import type { Chore } from '../../worker/chore.js';
import { statsOf } from '../stats.js';
import {
  type AlertState,
  alertGate,
  type Breach,
  readAlerts,
  type StoredNotice,
  writeAlert,
} from './alert.js';
import { breachesOf } from './breaches.js';
import { sendNotices } from './send.js';
import type { AlertSettings } from './settings.js';

const EVALUATE_EVERY_MS = 15_000;
/** Even, so that what is left of a long list still fires and resolves in turns. */
const MOST_UNSENT = 20;

export function alertChores(settings: AlertSettings | undefined): Chore[] {
  if (!settings) return [];
  return [
    { name: 'alerts', every: EVALUATE_EVERY_MS, run: (core, goOn) => evaluateAlerts(core, settings, goOn) },
  ];
}

/** Fires and resolves alerts, and sends the news. Safe to run from many places at once. */
export async function evaluateAlerts(
  core: QueueCore,
  settings: AlertSettings,
  goOn: () => Promise<boolean>,
): Promise<void> {
  const before = await readAlerts(await core.store());
  const stats = await statsOf(core);
  const breaches = new Map((await breachesOf(core, settings, stats)).map((each) => [alertGate(each), each]));
  // Jobs that SQS did not count may still be waiting for a worker.
  const mayResolve = (key: string): boolean =>
    !stats.sqs?.errors.length || before.get(key)?.firing?.kind !== 'noWorker';
  const keys = [...new Set([...[...before.keys()].filter(mayResolve), ...breaches.keys()])];
  if (keys.length === 0) return;

  const notices = await core.commit((gates) =>
    keys.flatMap((key) => {
      const state = gates.read<AlertState>(key) ?? { unsent: [] };
      // Someone else has changed it since, and may have seen the queue later.
      if (state.firing?.since !== before.get(key)?.firing?.since) return [];
      return follow(gates, key, state, breaches.get(key), settings.notify !== undefined) ?? [];
    }),
  );
  for (const { status, kind, queue, message } of notices) {
    if (status === 'firing') core.log.warn({ alert: kind, status, queue }, message);
    else core.log.info({ alert: kind, status, queue }, `Resolved: ${message}`);
  }
  if (settings.notify) await sendNotices(core, settings.notify, goOn);
}

/** Brings one alert up to date, and gives the notice of it if it has fired or resolved. */
function follow(
  gates: GateView,
  key: string,
  state: AlertState,
  breach: Breach | undefined,
  isToBeSent: boolean,
): StoredNotice | undefined {
  const firing = breach && { ...breach, since: state.firing?.since ?? gates.now };
  const subject = firing ?? state.firing;
  if (!subject) return undefined;
  const notice: StoredNotice | undefined =
    firing && state.firing
      ? undefined
      : { id: randomUUID(), status: firing ? 'firing' : 'resolved', ...subject, at: gates.now };
  const unsent = notice && isToBeSent ? [...state.unsent, notice] : state.unsent;
  // An alert that comes and goes while nobody can be told keeps its first notices and its latest.
  const kept = unsent.length > MOST_UNSENT ? unsent.toSpliced(2, 2) : unsent;
  writeAlert(gates, key, { ...state, firing, unsent: kept });
  return notice;
}
