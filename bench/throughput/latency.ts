import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { machineTime, median } from '../harness/figures.js';
import { inFreshProcess } from '../harness/fresh-process.js';
import { type BenchQueue, nextPayload } from './library.js';
import { expectCounts } from './rates.js';
import type { Run } from './run.js';

const FEWEST_SAMPLES = 15;

/** From just before `dispatch` is called here until the handler starts in another process. */
export async function measureLatency(queue: BenchQueue, run: Run): Promise<number> {
  const worker = inFreshProcess(join(import.meta.dirname, 'idle-worker.ts'), run, run.place);
  const nextMessage = (): Promise<unknown> => Promise.race([once(worker.child, 'message'), worker.result]);
  await nextMessage();

  let dispatched = 0;
  async function sample(): Promise<number> {
    dispatched++;
    const [message] = await Promise.all([nextMessage(), queue.dispatch(nextPayload(machineTime()))]);
    return (message as [{ waitedMs: number }])[0].waitedMs;
  }

  for (const until = performance.now() + run.seconds * 1000; performance.now() < until; ) await sample();
  const samples: number[] = [];
  const until = performance.now() + run.seconds * 1000;
  while (performance.now() < until || samples.length < FEWEST_SAMPLES) {
    // Uneven, so that jobs meet a worker that polls at every point of its cycle.
    await pause(15 + Math.random() * 40);
    samples.push(await sample());
  }

  worker.child.send('stop');
  await worker.result;
  await expectCounts(queue, { completed: dispatched });
  return median(samples);
}
