import type { JobDefinition } from '../../dist/index.js';
import { appFor, type Payload, payloads } from './app.js';
import type { Run } from './run.js';

const AT_ONCE = 10_000;

/** Brings the other jobs of a case up to their number. */
export default async function fill({ place, spec }: Run): Promise<void> {
  const { kind, count } = spec.beside!;
  const { queue, timed, limited, tenant } = appFor(place.url, spec);
  const ways: Record<typeof kind, [JobDefinition<Payload>, object]> = {
    waiting: [timed, { priority: -1 }],
    scheduled: [timed, { delay: '1d' }],
    parked: [limited, {}],
    tenants: [tenant, { priority: -1 }],
    completed: [timed, {}],
  };
  const [job, options] = ways[kind];
  const { total } = await queue.stats();
  for (let n = total[kind === 'parked' || kind === 'tenants' ? 'waiting' : kind]; n < count; n += AT_ONCE)
    await queue.dispatchMany(job, payloads(n, Math.min(AT_ONCE, count - n), spec.payloadBytes), options);
  if (kind === 'parked' || kind === 'completed')
    await (await queue.work({ concurrency: 500, stopWhenEmpty: true })).stopped;
  await queue.close();
}
