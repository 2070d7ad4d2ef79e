import { expect, onTestFinished, test, vi } from 'vitest';
import { LockedError } from '../../../src/errors.js';
import { PostgresDatabase } from '../../../src/store/sql/postgres/database.js';
import { tablesOf } from '../../../src/store/sql/tables.js';
import { sql } from '../../support/postgres-server.js';
import { faultyProxy } from '../../support/proxy.js';
import { emptyStore, idsOf, move, newJob, setGate } from '../conformance/harness.js';
import { clientAt, describeWithPostgres, lockWaits, storeAt } from './server.js';

const unavailable = (mayHaveBeenStored: boolean) => ({ code: 'store_unavailable', mayHaveBeenStored });

describeWithPostgres('PostgreSQL in an outage', (server) => {
  const subject = storeAt(server);
  async function behindProxy() {
    const proxy = await faultyProxy(server());
    return { proxy, ...(await emptyStore(subject, { url: proxy.url })) };
  }

  test('after the server is killed nothing is lost, and work and wake-ups resume', async () => {
    const { store, insert, worker, commit, connect } = await emptyStore(subject);
    const wake = vi.fn();
    (await connect()).watch(['q'], wake);
    await insert(newJob('a'), newJob('b'));
    const { claim } = await worker('w');
    const [a] = await claim(1);

    await server().kill();
    const tryInsert = () => commit({ inserts: [newJob('c')] }).catch((error) => error);
    await expect.poll(tryInsert).toMatchObject(unavailable(false));
    wake.mockClear();
    await server().restart();

    await expect.poll(() => wake).toHaveBeenCalled();
    expect(await store.running('w')).toEqual([a]);
    expect(idsOf(await claim(5, { moves: [move(a, 'completed')] }))).toEqual(['b']);
    wake.mockClear();
    await insert(newJob('c'));
    await expect.poll(() => wake).toHaveBeenCalled();
  });

  test('an exchange whose large claim cannot be read for a lock is in doubt, and its repeat gives the claim', async () => {
    const { store, insert, worker } = await emptyStore(subject);
    await insert(newJob('a', { body: 'x'.repeat(40_000) }));
    const exchange = (await worker('w')).request(1);
    const rows = vi
      .spyOn(PostgresDatabase.prototype, 'rows')
      .mockRejectedValueOnce(new LockedError('Locked.'));
    onTestFinished(() => rows.mockRestore());
    await expect(store.exchange(exchange)).rejects.toMatchObject(unavailable(true));
    expect(await store.exchange(exchange)).toMatchObject({ jobs: [{ id: 'a' }] });
  });

  test('a commit whose reply is lost may have been stored, and is not sent twice', async () => {
    const { proxy, commit } = await behindProxy();
    const inserts = [newJob('unanswered')];
    void proxy.dropReplyTo((request) => request.includes('unanswered'));
    await expect(commit({ inserts })).rejects.toMatchObject(unavailable(true));
    expect(await commit({ inserts })).toBe('known_id');
  });

  test('an exchange whose reply is lost gives its claims when it is sent again', async () => {
    const { proxy, store, insert, worker, get } = await behindProxy();
    await insert(newJob('a'), newJob('b'), newJob('c'));
    const { claim, request } = await worker('w');
    const exchange = request(1, {
      moves: [move((await claim(1))[0], 'completed', { ledger: 'unanswered' })],
    });
    void proxy.dropReplyTo((sent) => sent.includes('unanswered'));
    await expect(store.exchange(exchange)).rejects.toMatchObject(unavailable(true));
    expect(await store.exchange(exchange)).toMatchObject({ jobs: [{ id: 'b', body: 'body of b' }] });
    expect([(await get('a')).revision, (await get('c')).state]).toEqual([1, 'waiting']);
  });

  test('a late copy of an exchange that claimed nothing, or met a conflict, gets the same answer', async () => {
    const { store, insert, worker, commit } = await emptyStore(subject);
    const { request } = await worker('w');
    const idle = request(1);
    await store.exchange(idle);
    await insert(newJob('a'));
    expect(await store.exchange(idle)).toMatchObject({ jobs: [] });

    await commit({ gates: [setGate('g', '', 'v1')] });
    const refused = request(1, { gates: [setGate('g', '', 'v2')] });
    expect(await store.exchange(refused)).toBe('stale_gate');
    await commit({ gates: [{ key: 'g', expected: 'v1', next: 'remove' }] });
    expect(await store.exchange(refused)).toBe('stale_gate');
    expect(await store.running()).toEqual([]);
  });

  test('a stalled connection is given up, and a later call connects again', async () => {
    const { proxy, commit, insert } = await behindProxy();
    await insert(newJob('before'));
    proxy.stall();
    await Promise.all([
      expect(commit({ inserts: [newJob('a')] })).rejects.toMatchObject(unavailable(true)),
      expect(emptyStore(subject, { url: proxy.url })).rejects.toMatchObject(unavailable(false)),
    ]);
    proxy.mend();
    await expect.poll(() => commit({ inserts: [newJob('a')] }).catch(() => {})).toBe('applied');
  });

  test('a commit that is the victim of a deadlock is repeated', async () => {
    const { commit, store } = await emptyStore(subject, { namespace: 'deadlock' });
    await commit({ gates: [setGate('a', '', 'v1'), setGate('b', '', 'v1')] });
    const rival = await clientAt(server().url);
    const lock = (gate: string) =>
      rival.query(
        `SELECT FROM dogged.${tablesOf('postgres', 'deadlock').gates} WHERE gate = '${gate}' FOR UPDATE`,
      );
    await rival.query(`BEGIN; SET LOCAL deadlock_timeout = '1min'`);
    await lock('b');
    const result = commit({ gates: [setGate('a', 'v1', 'v2'), setGate('b', 'v1', 'v2')] });
    await expect.poll(() => lockWaits(server().url)).toBe(1);
    await lock('a');
    await rival.query('COMMIT');
    expect(await result).toBe('applied');
    expect(await store.gates(['a', 'b'])).toMatchObject([{ version: 'v2' }, { version: 'v2' }]);
  });

  test('a server that has become read-only is an outage in which nothing is stored', async () => {
    const { commit, insert } = await emptyStore(subject);
    const setReadOnly = async (value: string) => {
      await sql(server().url, `ALTER SYSTEM SET default_transaction_read_only = ${value}`);
      await sql(server().url, 'SELECT pg_reload_conf()');
      const isSet = () => sql(server().url, 'SHOW transaction_read_only');
      await expect.poll(isSet).toEqual([{ transaction_read_only: value }]);
    };
    await setReadOnly('on');
    const failure = await commit({ inserts: [newJob('a')] }).catch((error) => error);
    await setReadOnly('off');
    expect(failure).toMatchObject(unavailable(false));
    await insert(newJob('a'));
  });
});
