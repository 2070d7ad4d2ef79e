import { Socket } from 'node:net';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { adoptEnvironment } from '../../environment.js';
import { isDoggedError, messageOf } from '../../errors.js';
import { openStore } from '../../store/open.js';
import type { Store } from '../../store/store.js';
import { Board } from './board.js';
import { keepLease } from './heartbeat.js';
import { monotonicNow } from './monotonic.js';
import { blockedPastTimeout } from './overdue.js';
import {
  type Blocker,
  type FromWatchdog,
  type KillPolicy,
  type KillReason,
  type LeaseRequest,
  REPORT_FD,
  type Report,
  type ToWatchdog,
} from './protocol.js';

// The entry of the watchdog thread.

const REPORT_WAIT_MS = 100;

const main = parentPort as MessagePort;
const stopped = new AbortController();
const supervisor = (workerData as { isSupervised: boolean }).isSupervised
  ? new Socket({ fd: REPORT_FD })
  : undefined;
let board: Board | undefined;
/** A failure is met again, and reported, by `guard`. */
let connecting: Promise<Store | undefined> | undefined;

function tell(message: FromWatchdog): void {
  main.postMessage(message);
}

function report(message: Report, onWritten?: () => void): void {
  supervisor?.write(`${JSON.stringify(message)}\n`, onWritten);
}

/** A worker process leads a process group, so this ends what its jobs have started too. */
function killGroup(): void {
  if (!stopped.signal.aborted) process.kill(-process.pid, 'SIGKILL');
}

function kill(reason: KillReason, blocker?: Blocker): void {
  report({ type: 'last', reason, at: monotonicNow(), attempts: board?.close() ?? [], blocker }, killGroup);
  setTimeout(killGroup, REPORT_WAIT_MS);
}

async function guard(
  { worker, profile, settings, lease }: LeaseRequest,
  policy: KillPolicy | undefined,
): Promise<void> {
  let store: Store | undefined;
  let registeredAt: number;
  try {
    const early = connecting;
    connecting = undefined;
    store = (await early) ?? (await openStore(settings));
    registeredAt = monotonicNow();
    await store.register(worker, lease, profile);
  } catch (error) {
    await store?.close();
    return tell({
      type: 'refused',
      code: isDoggedError(error) ? error.code : undefined,
      message: messageOf(error),
    });
  }
  tell({ type: 'registered' });

  if (policy) {
    board = new Board(policy.board);
    blockedPastTimeout(board, policy.grace, stopped.signal).then(
      (blocker) => kill('timeout', blocker),
      () => stopped.signal.aborted || kill('lease'),
    );
  }
  let isInDoubt = false;
  const setDoubt = (now: boolean): void => {
    if (now !== isInDoubt) tell({ type: 'lease_in_doubt', isInDoubt: (isInDoubt = now) });
  };
  await keepLease(
    store,
    { worker, lease, registeredAt },
    {
      onRenewed(sentAt) {
        report({ type: 'renewed', sentAt });
        setDoubt(false);
      },
      onAbortDue: () => setDoubt(true),
      onKillDue: () => policy && kill('lease'),
      onRetired: () => (policy ? kill('lease') : tell({ type: 'retired' })),
    },
    stopped.signal,
  );
  await store.close();
}

// No worker outlives its supervisor.
supervisor?.on('close', killGroup).on('error', killGroup).resume();
// The supervisor's only message is to end a process whose grace is over.
supervisor?.on('data', () => kill('deploy'));

main.on('message', (message: ToWatchdog) => {
  if (message.type === 'connect') {
    adoptEnvironment(message.env);
    connecting = openStore(message.settings).catch(() => undefined);
  } else if (message.type === 'guard') void guard(message.request, message.policy);
  else if (message.type === 'kill') kill(message.reason);
  else {
    stopped.abort();
    supervisor?.unref();
    main.close();
  }
});
