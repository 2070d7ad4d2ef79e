import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { StoreKind } from '../../src/store/store.js';
import { mysqlServer } from '../support/mysql-server.js';
import { postgresServer } from '../support/postgres-server.js';
import { redisServer } from '../support/redis-server.js';
import { DUMP, dumpFile } from './dumps.js';
import { buildRelease } from './release.js';

// npx jiti test/upgrade/write-dumps.ts: has the release write each store, and keeps them in format-1/.

const release = buildRelease();
const program = fileURLToPath(new URL('leave-half-done.ts', import.meta.url));

const dogged = (...args: string[]) =>
  execFileSync(process.execPath, ['dist/cli/main.js', ...args], { cwd: release });

async function writeDump(kind: StoreKind, url: string) {
  const config = `import { createQueue } from './dist/index.js'; export default createQueue({ url: '${url}' });`;
  writeFileSync(join(release, 'dogged.config.js'), config);
  dogged('migrate');
  const args = [program, release, url, dumpFile(`${kind}-view.jsonl`)];
  const { signal } = spawnSync('jiti', args, { stdio: 'inherit', timeout: 60_000 });
  if (signal !== 'SIGKILL') throw new Error(`The release did not get through its work on ${kind}.`);
  await DUMP[kind](url);
}

mkdirSync(dumpFile(''), { recursive: true });
await writeDump('sqlite', `sqlite:${release}/queue.db`);
writeFileSync(dumpFile('export.jsonl'), dogged('failed', 'export', '--job', 'guarded'));
for (const [kind, serverKind] of [
  ['postgres', postgresServer],
  ['mysql', mysqlServer],
  ['redis', redisServer],
] as const) {
  const server = await serverKind.start();
  await writeDump(kind, server.url).finally(() => server.remove());
}
rmSync(release, { recursive: true });
