import { clearTimeout, setTimeout } from 'node:timers';
import { textOf } from '../connection.js';
import type { Tables } from '../tables.js';
import type { MysqlDatabase } from './database.js';
import { quote } from './literals.js';

/** An idle worker sees another process's job in half of this, on average. */
const POLL_EVERY_MS = 75;
const AFTER_FAILURE_MS = 1000;
const MOST_QUEUES_READ = 16;

/** MySQL cannot notify, so this reads a few ends of indexes and calls `wake` when they change, until stopped. */
export function pollForNews(db: MysqlDatabase, newsSql: () => string, wake: () => void): () => void {
  let seen: string | undefined;
  let isStopped = false;
  let timer = setTimeout(() => void poll(), 0);

  async function poll(): Promise<void> {
    // A failure is left for the next exchange to report. The first answer after it is news.
    const news = await db.rows(newsSql()).then(
      ([row]) => textOf(row?.news ?? ''),
      () => undefined,
    );
    if (isStopped) return;
    timer = setTimeout(() => void poll(), news === undefined ? AFTER_FAILURE_MS : POLL_EVERY_MS);
    if (news !== undefined && news !== seen) wake();
    seen = news;
  }
  return () => {
    isStopped = true;
    clearTimeout(timer);
  };
}

/**
 * Reads both ends of each queue's lists. The revision tells a job that has come back from one that never left.
 * For many queues it reads the ends of all lists together, and the number of the newest job.
 */
export function newsSqlFor({ jobs, meta }: Tables, queues: ReadonlySet<string>): string {
  const areFew = queues.size <= MOST_QUEUES_READ;
  const parts = areFew ? ['wake_ups'] : ['wake_ups', `(SELECT MAX(seq) FROM ${jobs})`];
  // MariaDB sorts a whole list if its order names a column that the condition fixes.
  const columns = areFew ? ['position', 'seq'] : ['queue', 'position', 'seq'];
  for (const ofQueue of areFew ? [...queues].map((queue) => `AND queue = ${quote(queue)}`) : ['']) {
    for (const state of ['waiting', 'scheduled']) {
      for (const order of ['ASC', 'DESC']) {
        parts.push(`COALESCE((SELECT CONCAT(seq, '.', revision) FROM ${jobs} FORCE INDEX (lists)
          WHERE state = '${state}' ${ofQueue} ORDER BY ${columns.map((column) => `${column} ${order}`).join()} LIMIT 1), '')`);
      }
    }
  }
  return `SELECT CONCAT_WS(' ', ${parts.join(', ')}) AS news FROM ${meta} WHERE id = 1`;
}
