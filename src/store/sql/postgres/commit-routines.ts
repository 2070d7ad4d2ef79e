import { withFormat } from '../../format.js';
import type { Tables } from '../tables.js';
import { insertJobs, moveJobs, NEW_IDS, ON_UNDO, undoWith, wakeLots, writeGates } from './commit-parts.js';
import { procedureOf, type Routine } from './entry-point.js';
import type { Location } from './location.js';
import { declared, FIXED_PLANS, SERVER_TIME, SHORT_WAITS, SQL_SEPARATOR } from './plpgsql.js';

/** A commit, as `encodeCommit` writes it. What it does not have is null. */
export const COMMIT = {
  gate_writes: 'text',
  moved: 'bigint[]',
  ended_alike: 'text',
  fences: 'text',
  all_running: 'boolean',
  moves: 'text',
  forgets: 'text',
  new_bodies: 'text',
  added_alike: 'text',
  inserts: 'text',
  new_labels: 'text',
  wakes: 'text',
};

export const COMMIT_ROUTINE: Routine = {
  work: withFormat('apply'),
  procedure: withFormat('commit'),
  signature: COMMIT,
};
export const APPLY_WITHIN = withFormat('applywithin');
export const CHECK_WITHIN = withFormat('checkwithin');

export const COMMIT_VARIABLES = `result text := 'applied';
  fields text[];
  found_count integer;
  found_fences text;`;

/** Each gives the result and the time. The last two are for the application's transaction, and its timeouts. */
export function commitRoutines(location: Location): string[] {
  const { tables } = location;
  const routine = (name: string, settings: string, block: string): string =>
    `CREATE OR REPLACE FUNCTION ${tables.named(name)}(
  ${declared(COMMIT)}
) RETURNS text LANGUAGE plpgsql
${settings} AS $$
DECLARE
  ${COMMIT_VARIABLES}
BEGIN
  ${block}
  RETURN result || ${SQL_SEPARATOR} || ${SERVER_TIME}::text;
END $$`;
  return [
    routine(COMMIT_ROUTINE.work, `${FIXED_PLANS} ${SHORT_WAITS}`, applyCommit(tables)),
    procedureOf(location, COMMIT_ROUTINE),
    routine(APPLY_WITHIN, FIXED_PLANS, applyCommit(tables)),
    routine(CHECK_WITHIN, FIXED_PLANS, checkGates(tables)),
  ];
}

/** Checks the latest versions, which a snapshot may hide, and then gives the locks back by undoing the block. */
function checkGates(tables: Tables): string {
  return `BEGIN
    ${writeGates(tables)}
    ${undoWith('applied')};
  EXCEPTION
    ${ON_UNDO};
  END;`;
}

/** A block that applies the commit, or undoes its part of it and leaves the conflict in `result`. */
export function applyCommit(tables: Tables): string {
  return `BEGIN
    ${writeGates(tables)}
    ${moveJobs(tables)}
    ${insertJobs(tables)}
    ${wakeLots(tables)}
  EXCEPTION
    ${ON_UNDO};
    WHEN unique_violation THEN
      result := 'known_id';
      -- If the transaction's snapshot hides the job, reading again would never find it.
      IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') AND NOT EXISTS (
        SELECT FROM ${tables.named('bodies')} WHERE id = ANY (${NEW_IDS})
      ) THEN
        RAISE serialization_failure USING MESSAGE = 'could not serialize access due to a concurrent dispatch';
      END IF;
  END;`;
}
