import { answerTo, type Script } from '../../script.js';
import type { Commit, CommitResult, StoreSettings, Writer } from '../../store.js';
import { queuesToWake } from '../../watchers.js';
import { type SqlConnection, textOf } from '../connection.js';
import { SqlReads } from '../reads.js';
import { type Place, refuseOtherDatabase } from '../within.js';
import { APPLY_WITHIN, CHECK_WITHIN, COMMIT } from './commit-routines.js';
import { connect } from './connect.js';
import { type Location, locationOf } from './location.js';
import { isNews, writeNews } from './news.js';
import { decodeCommit, encodeCommit } from './wire.js';

// Some libraries declare each value as text, where others let the server choose its type.
const VALUES = Object.values(COMMIT).map((type) => `?::text::${type}`);

export function* within(transaction: SqlConnection, settings: StoreSettings): Script<Writer> {
  const location = locationOf(settings);
  const { tables, channel } = location;
  yield* refuseOtherDatabase(
    settings,
    () => findQueue(settings, location),
    () => placeOf(transaction, 'another database or server'),
  );

  function* call(routine: string, changes: Commit): Script<CommitResult> {
    const apply = `${tables.named(routine)}(${VALUES.join(', ')}) AS reply`;
    const news = queuesToWake(changes);
    // The server holds the notification back until the application commits.
    const notify = channel && isNews(news) ? [channel, writeNews('', news)] : [];
    const sql = notify.length > 0 ? `SELECT ${apply}, pg_notify(?, ?)::text` : `SELECT ${apply}`;
    const [row] = yield* answerTo(transaction.rows(sql, [...encodeCommit(changes), ...notify]));
    return decodeCommit(textOf(row?.reply)).result;
  }

  // A gate that is only checked would stay locked until the application commits, and the worker that next
  // writes it would wait. So it is checked apart, unless the commit may be racing with a wake of its lot.
  function* commit(changes: Commit): Script<CommitResult> {
    const checks = changes.gates.filter((gate) => gate.next === 'keep');
    if (checks.length === 0 || !onlyAddsFreeJobs(changes)) return yield* call(APPLY_WITHIN, changes);
    const checked = yield* call(CHECK_WITHIN, { gates: checks, moves: [], inserts: [], wakes: [] });
    const gates = changes.gates.filter((gate) => gate.next !== 'keep');
    return checked === 'applied' ? yield* call(APPLY_WITHIN, { ...changes, gates }) : checked;
  }
  const reads = new SqlReads(transaction, tables);
  return {
    commit,
    get: (ids) => reads.get(ids),
    gates: (keys) => reads.gates(keys),
    scan: (scan) => reads.scan(scan),
  };
}

function onlyAddsFreeJobs({ moves, inserts, wakes }: Commit): boolean {
  return moves.length + wakes.length === 0 && inserts.every((job) => job.state !== 'parked');
}

/** On a connection of its own, where the schema can be made too. */
async function findQueue(settings: StoreSettings, location: Location): Promise<Place> {
  const { db } = await connect(settings, location);
  return placeOf(db, location.subject).finally(() => db.close());
}

/** It reads no table, so it cannot fail a transaction. The start time tells a server from a copy of it. */
async function placeOf(db: SqlConnection, name: string): Promise<Place> {
  const [row] = await db.rows(
    `SELECT concat((date_part('epoch', pg_postmaster_start_time()) * 1e6)::bigint, ' ', current_database()) AS identity`,
  );
  return { name, identity: textOf(row?.identity) };
}
