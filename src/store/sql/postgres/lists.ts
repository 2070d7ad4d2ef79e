import type { ListSize, SizeOptions } from '../../store.js';
import type { SqlConnection } from '../connection.js';
import { IS_NOT_KEPT } from '../reads.js';
import { UNFORGOTTEN_STATES } from '../sql-store.js';
import type { Tables } from '../tables.js';
import type { PostgresDatabase } from './database.js';
import { readWithout } from './planned-reads.js';
import { PARTITIONS } from './schema.js';

const LISTED_STATES = UNFORGOTTEN_STATES.filter((state) => state !== 'running');

export async function queuesOf(db: SqlConnection, { named }: Tables): Promise<string[]> {
  // Each steps from one queue to the next in an index, instead of reading every job.
  const walks = LISTED_STATES.map(
    (state) => `${state} (name) AS (
       SELECT '' COLLATE "C"
       UNION ALL
       SELECT (SELECT queue FROM ${named('places')} WHERE state = '${state}' AND queue > name ORDER BY queue LIMIT 1)
       FROM ${state} WHERE name IS NOT NULL
     )`,
  );
  const rows = await db.rows(
    `WITH RECURSIVE ${walks.join(', ')}
     SELECT queue FROM ${named('running')}
     ${LISTED_STATES.map((state) => `UNION SELECT name FROM ${state} WHERE name <> ''`).join(' ')}`,
  );
  return rows.map((row) => row.queue as string);
}

/** One pass over each table of narrow places, where the shared read would fetch every body. */
export async function sizesOf(
  db: PostgresDatabase,
  { named }: Tables,
  states: readonly string[],
  now: number,
  options?: SizeOptions,
): Promise<ListSize[]> {
  const counts = Object.entries(PARTITIONS).flatMap(([table, held]) => {
    const wanted = held.filter((state) => states.includes(state));
    if (wanted.length === 0) return [];
    const due =
      table === 'deferred' ? `count(*) FILTER (WHERE state = 'scheduled' AND position <= ${now})` : '0';
    const bytes = table === 'ended' ? 'sum(bytes)' : '0';
    const [column, group] =
      held.length > 1 ? ['state', 'queue, state'] : [`'${wanted[0]}' AS state`, 'queue'];
    const filter = wanted.length < held.length ? `state IN ('${wanted.join("', '")}')` : 'true';
    const counted = table === 'ended' && options?.kept === false ? `AND ${IS_NOT_KEPT}` : '';
    return `SELECT queue, ${column}, count(*), ${due} AS due, ${bytes} AS bytes
            FROM ${named(table)} WHERE ${filter} ${counted} GROUP BY ${group}`;
  });
  if (counts.length === 0) return [];
  const rows = await readWithout(db, ['sort', 'indexscan', 'bitmapscan'], counts.join(' UNION ALL '));
  return rows.map((row) => ({
    queue: row.queue as string,
    state: row.state as ListSize['state'],
    count: Number(row.count),
    due: Number(row.due),
    bytes: Number(row.bytes),
  }));
}
