import { bodyOf } from '../../dist/job/record.js';
import { rankOf } from '../../dist/job/transition.js';
import type { NewJob, Store } from '../../dist/store/store.js';

const AT_ONCE = 5000;
const STATES = [
  ...Array<'waiting'>(5).fill('waiting'),
  'scheduled',
  'failed',
  'failed',
  'completed',
  'completed',
] as const;
const PAYLOAD = JSON.stringify({ text: 'x'.repeat(190) });

export const seededId = (index: number): string => `job-${String(index).padStart(8, '0')}`;

/** Straight into the store, over three queues and the last hour. */
export async function seed(store: Store, count: number): Promise<void> {
  const now = store.now();
  function jobAt(index: number): NewJob {
    const state = STATES[index % STATES.length]!;
    const at = Math.floor(now - 3_600_000 * (1 - index / count));
    const envelope = { name: `job-${index % 7}`, dispatchedAt: at - 20 };
    const attempt = { number: 1, worker: 'bench:1:0', startedAt: at - 10, endedAt: at, outcome: state };
    const error = { name: 'Error', message: `Order ${index} was refused` };
    const ledger =
      state === 'failed' ? { cause: 'manual', attempts: [{ ...attempt, error }] } : { attempts: [attempt] };
    return {
      id: seededId(index),
      queue: `queue-${index % 3}`,
      state,
      at: state === 'scheduled' ? at + 86_400_000 : at,
      rank: rankOf({}, at),
      holder: '',
      body: bodyOf(envelope, PAYLOAD),
      ledger: state === 'failed' || state === 'completed' ? JSON.stringify(ledger) : '',
      labels: [],
      rememberUntil: 0,
    };
  }
  let next = 0;
  async function insert(): Promise<void> {
    while (next < count) {
      const inserts = Array.from({ length: Math.min(AT_ONCE, count - next) }, () => jobAt(next++));
      await store.commit({ gates: [], moves: [], wakes: [], inserts });
    }
  }
  await Promise.all([insert(), insert()]);
}
