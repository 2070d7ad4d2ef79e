import { type Ledger, lastAttempt } from '../job/ledger.js';
import { type EndState, failureOf, isFinished, type JobRecord } from '../job/record.js';
import type { Transition } from '../job/transition.js';
import type { StoredState } from '../store/store.js';
import { memberMoved, releaseMembers } from './batch.js';
import { linkMoved } from './chain.js';
import { giveBack, withdraw } from './limits/enter.js';
import { giveUpNumber, takeNumber } from './order.js';
import { endUnique } from './unique.js';
import type { JobsView } from './view.js';

/**
 * Brings a job's gates into step with its move, and gives the transition as it is to be stored. It needs only
 * what is in the job's record, so a supervisor or a reaper, which has none of the application's code, can do it.
 */
export function followMove(gates: JobsView, job: JobRecord, transition: Transition): Transition {
  const { envelope, ledger } = job;
  let next = ledger.holds || ledger.waiting ? leaveLimits(gates, job, transition) : transition;
  if (!(envelope.unique ?? envelope.order ?? envelope.chain ?? envelope.batch ?? envelope.callbackOf))
    return next;

  const from = stageOf(job.stored.state, ledger);
  const to = stageOf(next.state, next.ledger);
  if (from === to || (from !== 'pending' && from !== 'failed')) return next;
  const { id } = job.stored;
  if (to === 'failed') gates.noteFailure(failureOf(id, next.ledger));
  if (envelope.order) next = keepOrder(gates, envelope.order, job, next, to === 'pending');
  if (envelope.unique && to !== 'pending') {
    for (const place of endUnique(gates, envelope.unique, id, to)) linkMoved(gates, place, to);
  }
  if (envelope.batch) memberMoved(gates, envelope.batch, id, from, to);
  if (envelope.chain) linkMoved(gates, envelope.chain, to);
  // A failed job may be replayed, and then reads the batch's results again.
  if (envelope.callbackOf && to !== 'pending' && to !== 'failed')
    releaseMembers(gates, envelope.callbackOf, id);
  return next;
}

// A stuck job's handler is still running, so for its gates it has not ended.
function stageOf(state: StoredState, { stuckIn }: Ledger): EndState | 'pending' {
  return state === 'forgotten' || (isFinished(state) && !stuckIn) ? (state as EndState) : 'pending';
}

function leaveLimits(gates: JobsView, { stored, ledger }: JobRecord, transition: Transition): Transition {
  const { state } = transition;
  if (state === 'running' || (transition.ledger.stuckIn && state !== 'forgotten')) return transition;
  if (ledger.holds) {
    const ended = lastAttempt(transition.ledger);
    giveBack(gates, ledger.holds, ended?.number === lastAttempt(ledger)?.number ? undefined : ended?.outcome);
    return { ...transition, ledger: { ...transition.ledger, holds: undefined } };
  }
  // One that only goes back to be claimed again still has its call.
  if (!ledger.waiting || state === 'waiting') return transition;
  withdraw(gates, stored.queue, ledger.waiting, stored.state === 'parked');
  return { ...transition, ledger: { ...transition.ledger, waiting: undefined } };
}

// A replay goes to the end of its key's order.
function keepOrder(
  gates: JobsView,
  gate: string,
  { ledger }: JobRecord,
  transition: Transition,
  isReplay: boolean,
): Transition {
  if (!isReplay) {
    if (ledger.orderNumber !== undefined) giveUpNumber(gates, gate, ledger.orderNumber);
    return { ...transition, ledger: { ...transition.ledger, orderNumber: undefined } };
  }
  const { number, lot } = takeNumber(gates, gate);
  const numbered = { ...transition, ledger: { ...transition.ledger, orderNumber: number } };
  return lot ? { ...numbered, state: 'parked', holder: lot } : numbered;
}
