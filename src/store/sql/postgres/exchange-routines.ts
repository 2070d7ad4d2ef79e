import { withFormat } from '../../format.js';
import type { Tables } from '../tables.js';
import { makeWaiting } from './commit-parts.js';
import { applyCommit, COMMIT, COMMIT_VARIABLES } from './commit-routines.js';
import { procedureOf, type Routine } from './entry-point.js';
import type { Location } from './location.js';
import {
  declared,
  FIXED_PLANS,
  listOf,
  PLACE_COLUMNS,
  SERVER_TIME,
  SHORT_WAITS,
  SQL_SEPARATOR,
} from './plpgsql.js';

/** An exchange, as `encodeExchange` writes it. */
const EXCHANGE = {
  ...COMMIT,
  worker_id: 'text',
  lane_number: 'integer',
  exchange_number: 'bigint',
  guard_key: 'text',
  guard_version: 'text',
  wants: 'text',
  room: 'integer',
  given_time: 'bigint',
};

export const EXCHANGE_ROUTINE: Routine = {
  work: withFormat('settleandclaim'),
  procedure: withFormat('exchange'),
  signature: EXCHANGE,
};

export const LANES = 2;

const WANTS = listOf('wants', ['queue', 'limit']);
const PROMOTED_AT_ONCE = 1000;
/** A larger job is left out of the reply and read as a row, because one text cannot be of any length. */
const LARGEST_IN_REPLY = 32_768;

/**
 * A running job has no position and no weight. Those columns tell which exchange claimed it, and for which want,
 * so that a repeat finds its claims without their being written twice. A position that a move gives is positive.
 */
const MARK = `-(exchange_number * ${LANES + 1} + lane_number)`;
const UNREAD = `${SQL_SEPARATOR} || ${SQL_SEPARATOR}`;

/** The reply is the result, the time, the next due time, and the jobs claimed. */
export function exchangeRoutines(location: Location): string[] {
  const { tables } = location;
  const thisLane = 'worker = worker_id AND lane = lane_number';
  const writes = 'coalesce(gate_writes, added_alike, inserts, wakes) IS NOT NULL OR moved IS NOT NULL';
  return [
    `CREATE OR REPLACE FUNCTION ${tables.named(EXCHANGE_ROUTINE.work)}(
  ${declared(EXCHANGE)}
) RETURNS text LANGUAGE plpgsql
${FIXED_PLANS} ${SHORT_WAITS} AS $$
DECLARE
  ${COMMIT_VARIABLES}
  last_number bigint;
  found_guard text;
  now_ms bigint := coalesce(given_time, ${SERVER_TIME});
  due_at bigint;
  next_due_at bigint;
  jobs text;
  more_jobs text;
BEGIN
  -- Recorded even if nothing happens, or a copy that was held up on its way could still claim.
  -- The row's lock makes a repeat, and a retirement, wait for an exchange in flight.
  UPDATE ${tables.lanes} SET exchange = exchange_number, outcome = result
  WHERE ${thisLane} AND exchange < exchange_number
  RETURNING (SELECT version FROM ${tables.gates} WHERE gate = guard_key) INTO found_guard;

  IF NOT FOUND THEN
    next_due_at := now_ms;
    SELECT exchange, outcome INTO last_number, result FROM ${tables.lanes} WHERE ${thisLane};
    IF NOT FOUND THEN
      result := 'retired';
    ELSIF exchange_number < last_number THEN
      result := 'applied';
    ELSE
      SELECT string_agg(${claimOf('bytes', UNREAD)}, ${SQL_SEPARATOR}) INTO jobs
      FROM ${tables.named('running')} WHERE holder = worker_id AND position = ${MARK};
    END IF;
  ELSE
    IF coalesce(found_guard, '') <> guard_version THEN
      result := 'stale_gate';
    ELSIF ${writes} THEN
  ${applyCommit(tables)}
    END IF;
    IF result = 'applied' THEN
      ${claimJobs(tables)}
    ELSE
      UPDATE ${tables.lanes} SET outcome = result WHERE ${thisLane};
    END IF;
    -- No copy outlives the server, so the lane's record alone need not wait for the disk.
    IF jobs IS NULL AND NOT (${writes}) THEN
      PERFORM set_config('synchronous_commit', 'off', true);
    END IF;
  END IF;
  RETURN concat_ws(${SQL_SEPARATOR}, result, now_ms, coalesce(next_due_at::text, ''), jobs);
END $$`,
    procedureOf(location, EXCHANGE_ROUTINE),
  ];
}

/** `texts` gives the id, the ledger and the body. */
function claimOf(want: string, texts: string): string {
  return `concat_ws(${SQL_SEPARATOR}, ${want}, seq, queue, job_rank, revision, ${texts})`;
}

function claimJobs(tables: Tables): string {
  const { named } = tables;
  const { queue, limit } = WANTS.field;
  const scheduled = `state = 'scheduled' AND queue = ${queue}`;
  const findDueAt = `SELECT position INTO due_at FROM ${named('deferred')}
        WHERE ${scheduled} ORDER BY position LIMIT 1`;
  const due = `${scheduled} AND position <= now_ms
            ORDER BY position, seq LIMIT ${PROMOTED_AT_ONCE} FOR UPDATE SKIP LOCKED`;
  const texts = `coalesce((
          SELECT concat_ws(${SQL_SEPARATOR}, id, ledger, body) FROM ${named('bodies')}
          WHERE seq = taken.seq AND octet_length(ledger) + octet_length(body) <= ${LARGEST_IN_REPLY}
        ), ${UNREAD})`;
  return `${WANTS.split};
      ${WANTS.loop}
        EXIT WHEN room <= 0;
        ${findDueAt};
        IF due_at <= now_ms THEN
        ${makeWaiting(tables, due)};
        ${findDueAt};
        END IF;
        next_due_at := least(next_due_at, due_at);

        WITH taken AS (
          DELETE FROM ${named('waiting')} WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM ${named('waiting')} WHERE queue = ${queue} ORDER BY position, seq
            LIMIT least(${limit}::integer, room) FOR UPDATE SKIP LOCKED
          )) RETURNING seq, revision, queue, job_rank, ledger
        ), held AS (
          INSERT INTO ${named('running')} (${PLACE_COLUMNS})
          SELECT seq, revision, i, 'running', queue, ${MARK}, job_rank, now_ms, worker_id, ledger FROM taken
        )
        SELECT room - count(*), string_agg(${claimOf('i', texts)}, ${SQL_SEPARATOR})
        INTO room, more_jobs FROM taken;
        jobs := coalesce(jobs || ${SQL_SEPARATOR} || more_jobs, jobs, more_jobs);
      END LOOP;`;
}
