import { readFileSync, rmSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { makeCertificate } from '../../support/certificate.js';
import { mysqlServer, startMysql } from '../../support/mysql-server.js';
import { emptyProject } from '../../support/project.js';
import { errorOf, realQueue } from '../../support/queues.js';
import { serverFolder, type TestServer } from '../../support/server-process.js';

// Both hosts lead to the server, and its certificate names only one.
describe.runIf(mysqlServer.isInstalled()).each([
  { names: 'DNS:localhost', named: 'localhost', other: '127.0.0.1' },
  { names: 'IP:127.0.0.1', named: '127.0.0.1', other: 'localhost' },
])('TLS with a certificate for $names', ({ names, named, other }) => {
  let [server, folder, file, ca] = [] as unknown as [TestServer, string, string, string];
  beforeAll(async () => {
    folder = serverFolder();
    const { cert, key } = makeCertificate(folder, names);
    [file, ca] = [cert, readFileSync(cert, 'utf8')];
    server = await startMysql({ tls: [`--ssl-cert=${cert}`, `--ssl-key=${key}`] });
  });
  afterAll(async () => {
    await server?.remove();
    rmSync(folder, { recursive: true });
  });

  const urlAt = (hostname: string, search = '') =>
    Object.assign(new URL(server.url), { hostname, search }).href;
  const connect = (url: string, connection = {}) => realQueue({ url, connection }).queue.connect();
  const refusal = (message: RegExp) => ({ code: 'store_refused', message: expect.stringMatching(message) });

  test('with ssl: { ca }, only the host that it names is accepted', async () => {
    await connect(urlAt(named), { ssl: { ca } });
    expect(await errorOf(() => connect(urlAt(other), { ssl: { ca } }))).toMatchObject(
      refusal(/does not match certificate.*Use the host name that the certificate has/s),
    );
  });

  test('so it is with ?ssl={} and an authority that Node trusts', async () => {
    const statusAt = (host: string) => {
      const config = `import { createQueue } from 'dogged'; export default createQueue({ url: '${urlAt(host, 'ssl={}')}' });`;
      return emptyProject({ 'dogged.config.js': config }, { NODE_EXTRA_CA_CERTS: file }).run('jobs');
    };
    expect(await Promise.all([statusAt(named), statusAt(other)])).toMatchObject([
      { code: 0 },
      { code: 1, stderr: expect.stringContaining('does not match certificate') },
    ]);
  });

  test("the error for a server's own certificate gives settings that work", async () => {
    expect(await errorOf(() => connect(urlAt(other, 'ssl={}')))).toMatchObject(
      refusal(/self.signed.*connection: \{ ssl: \{ ca \} \}.*verifyIdentity: false/s),
    );
    await connect(urlAt(other), { ssl: { ca, verifyIdentity: false } });
  });
});
