import { DoggedError } from '../../errors.js';
import { type Migratable, STOP_WORKERS } from '../migration.js';
import type { ServerClock } from '../server-clock.js';
import type { Link } from './link.js';
import { RETIRE, WORKERS, workerOf } from './lua/leases.js';
import { FROM_FORMAT_1, STAMP_FORMAT } from './lua/migration.js';
import type { Target } from './target.js';

/** Redis needs no schema, so a new namespace is in this version's format from the first look at it. */
export function migratable({ name }: Target, link: Link, clock: ServerClock): Migratable {
  return {
    subject: name,
    now: () => clock.now(),
    workers: async () => (await link.run(WORKERS, {}))[1].map(workerOf),
    retire: async (worker, when) => (await link.run(RETIRE, { worker, when }))[1] === 1,
    async format() {
      const sentAt = Date.now();
      const [now, format] = await link.run(STAMP_FORMAT, {});
      clock.observe(now, sentAt);
      return format;
    },
    async migrate() {
      const [, result] = await link.run(FROM_FORMAT_1, {});
      if (result === 'has_workers')
        throw new DoggedError('store_refused', `${name} cannot be upgraded yet. ${STOP_WORKERS}.`);
    },
  };
}
