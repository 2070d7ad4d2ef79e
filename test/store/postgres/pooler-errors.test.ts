import { expect, test } from 'vitest';
import { defineJob } from '../../../src/index.js';
import { sql } from '../../support/postgres-server.js';
import { faultyProxy } from '../../support/proxy.js';
import { errorOf, realQueue } from '../../support/queues.js';
import { emptyStore, newJob } from '../conformance/harness.js';
import { describeWithPostgres, newDatabase, storeAt } from './server.js';

const receipt = defineJob<any>({ name: 'receipt' });

/** An ErrorResponse that ends its connection. */
function fatal(code: string, message: string) {
  const packet = Buffer.from(`E    SFATAL\0VFATAL\0C${code}\0M${message}\0\0`);
  packet.writeInt32BE(packet.length - 1, 1);
  return packet;
}

describeWithPostgres("a pooler's own errors", (server) => {
  test.each([
    ['XX000', '{:shutdown, :db_termination}'],
    ['25P03', 'terminating connection due to idle-in-transaction timeout'],
    ['40001', 'terminating connection due to conflict with recovery'],
    ['28000', 'the session has expired'],
  ])('FATAL %s after the commit is an outage in doubt', async (code, message) => {
    const proxy = await faultyProxy(server());
    const { commit } = await emptyStore(storeAt(server), { url: proxy.url });
    const inserts = [newJob('unanswered')];
    void proxy.dropReplyTo((request) => request.includes('unanswered'), fatal(code, message));
    await expect(commit({ inserts })).rejects.toMatchObject({
      code: 'store_unavailable',
      mayHaveBeenStored: true,
      message: expect.stringContaining(message),
    });
    expect(await commit({ inserts })).toBe('known_id');
  });

  test('a dispatch that meets one resolves, and its job is stored once', async () => {
    const proxy = await faultyProxy(server());
    const { queue } = realQueue({ url: proxy.url, namespace: 'once' });
    await queue.connect();
    const sprung = proxy.dropReplyTo((sent) => sent.includes('order 57'), fatal('XX000', 'DbHandler exited'));
    const [job] = await Promise.all([queue.dispatch(receipt, 'order 57'), sprung]);
    expect(job.duplicate).toBe(false);
    expect(await queue.list()).toMatchObject([{ id: job.id }]);
  });

  test('a dispatch tries again after "max client connections"', async () => {
    const proxy = await faultyProxy(server());
    proxy.turnAwayWith(fatal('XX000', 'Max client connections reached'));
    proxy.turnAwayWith(fatal('08P01', 'no more connections allowed (max_client_conn)'));
    const { queue } = realQueue({ url: proxy.url, namespace: 'full' });
    const { id } = await queue.dispatch(receipt);
    expect(await queue.list()).toMatchObject([{ id }]);
  });

  test('an unknown tenant is refused at once', async () => {
    const proxy = await faultyProxy(server());
    proxy.turnAwayWith(fatal('XX000', 'Tenant or user not found'));
    expect(await errorOf(() => realQueue({ url: proxy.url }).queue.dispatch(receipt))).toMatchObject({
      code: 'store_refused',
      message: expect.stringContaining('Tenant or user not found'),
    });
  });

  test('a notification that is refused after the commit does not fail the dispatch', async () => {
    const url = await newDatabase(server().url);
    await sql(
      url,
      `CREATE USER quiet PASSWORD 's3cret'; CREATE SCHEMA dogged AUTHORIZATION quiet;
       REVOKE EXECUTE ON FUNCTION pg_notify FROM PUBLIC`,
    );
    const { queue } = realQueue({ url: url.replace('admin:throwaway', 'quiet:s3cret') });
    const { id } = await queue.dispatch(receipt);
    expect(await queue.list()).toMatchObject([{ id }]);
  });
});
