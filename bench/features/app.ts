import { setTimeout as sleep } from 'node:timers/promises';
import { createQueue, defineJob, type JobDefinition, type Queue } from '../../dist/index.js';
import type { Case, Feature } from './cases.js';

export interface Payload {
  n: number;
  text: string;
}

export interface App {
  queue: Queue;
  /** The job that is timed. */
  timed: JobDefinition<Payload>;
  /** All but its first wait for a limit that stays full. */
  limited: JobDefinition<Payload>;
  tenant: JobDefinition<Payload>;
}

const own = ({ n }: Payload): number => n;
const oneOfThousand = ({ n }: Payload): number => n % 1000;

// No limit is ever reached, so what is timed is the cost of keeping it.
const OPTIONS: Partial<Record<Feature, object>> = {
  unique: { unique: { key: own } },
  debounce: { debounce: { wait: '1ms', key: own } },
  concurrency: { concurrency: 1000 },
  ordered: { concurrency: { key: oneOfThousand, ordered: true } },
  rateLimit: { rateLimit: { limit: 10_000_000, per: '1s' } },
  breaker: { breaker: { failures: 5 } },
  fairKey: { fairKey: oneOfThousand },
  skipWhen: { skipWhen: () => false },
};

export function appFor(url: string, { feature, handlerMs }: Case): App {
  const handle = handlerMs > 0 ? () => sleep(handlerMs) : async () => {};
  const timed = defineJob<Payload>({ name: 'timed', handle, ...(feature && OPTIONS[feature]) });
  const limited = defineJob<Payload>({ name: 'limited', rateLimit: { limit: 1, per: '1d' }, handle });
  const tenant = defineJob<Payload>({ name: 'tenant', fairKey: own, handle });
  const encryption = feature === 'encryption' ? { key: Buffer.alloc(32, 1) } : undefined;
  // The times are read from the jobs' own records, so none may be pruned.
  const history = { maxJobs: 10_000_000, maxBytes: 2 ** 32 };
  const queue = createQueue({ url, namespace: 'bench', jobs: [timed, limited, tenant], encryption, history });
  return { queue, timed, limited, tenant };
}

export function payloads(from: number, count: number, bytes: number): Payload[] {
  const text = 'x'.repeat(bytes - 25);
  return Array.from({ length: count }, (_, index) => ({ n: from + index, text }));
}
