import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Redis } from 'ioredis';
import { expect } from 'vitest';
import { defineJob } from '../../src/index.js';
import { emptyProject } from '../support/project.js';
import { clockedQueue } from '../support/queues.js';
import type { TestStore } from '../support/stores.js';
import { dumpFile, RESTORE, runStatements } from './dumps.js';
import { shop, viewOf } from './shop.js';

/** The URL of a database that holds nothing. The dumps are of the default namespace, so each needs its own. */
export async function emptyDatabase(store: TestStore): Promise<string> {
  const { url } = store.fresh();
  if (store.kind === 'sqlite') return url;
  if (store.kind === 'redis') {
    const redis = new Redis(url);
    await redis.flushall().finally(() => redis.disconnect());
    return url;
  }
  const own = new URL(url);
  own.pathname = `/d${randomUUID().slice(0, 8)}`;
  await runStatements(url, `CREATE DATABASE ${own.pathname.slice(1)}`);
  return own.href;
}

/** The URL of a store as the release left it. */
export async function olderStore(store: TestStore): Promise<string> {
  const url = await emptyDatabase(store);
  await RESTORE[store.kind](url);
  return url;
}

/** The shop on this version, on a fake clock that starts when the lease of the release's worker has just ended. */
export function shopAt(store: TestStore, url: string, options = {}) {
  const { at, view } = JSON.parse(readFileSync(dumpFile(`${store.kind}-view.jsonl`), 'utf8'));
  const done: string[] = [];
  const { jobs, config } = shop(defineJob, { did: (what) => done.push(what) });
  const clocked = clockedQueue({ url, ...config, ...options }, store, { now: new Date(at + 10_000) });
  return {
    ...clocked,
    jobs,
    done,
    /** Compares with all that the release told of the store. */
    expectWhole: async () => expect(await viewOf(clocked.queue)).toMatchObject(view),
  };
}

export function projectAt(url: string, options = {}) {
  const config = `import { createQueue } from 'dogged';
    export default createQueue(${JSON.stringify({ url, ...options })});`;
  return emptyProject({ 'dogged.config.js': config });
}
