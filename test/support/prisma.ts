import { createRequire } from 'node:module';
import { PrismaBetterSqlite3 } from '@prisma/adapter-better-sqlite3';
import { PrismaMariaDb } from '@prisma/adapter-mariadb';
import { PrismaPg } from '@prisma/adapter-pg';
import { getPrismaClient } from '@prisma/client/runtime/client';
import { locationOf } from '../../src/store/sql/sqlite/location.js';
import type { Application } from './transactions.js';

const require = createRequire(import.meta.url);

const ADAPTERS = {
  sqlite: (url: string) => new PrismaBetterSqlite3({ url: locationOf(url).file }),
  postgresql: (url: string) => new PrismaPg({ connectionString: url }),
  mysql: (url: string) => new PrismaMariaDb(url),
};

/** The client that `prisma generate` makes for a schema with no models. That command needs a download. */
export function throughPrisma(provider: keyof typeof ADAPTERS, url: string): Application {
  const compiler = `@prisma/client/runtime/query_compiler_fast_bg.${provider}`;
  const PrismaClient = getPrismaClient({
    previewFeatures: [],
    clientVersion: require('@prisma/client/package.json').version,
    engineVersion: '',
    activeProvider: provider,
    inlineSchema: `datasource db {\n  provider = "${provider}"\n}`,
    runtimeDataModel: { models: {}, enums: {}, types: {} },
    parameterizationSchema: { strings: [], graph: 'AAAA' },
    compilerWasm: {
      getRuntime: async () => require(`${compiler}.js`),
      getQueryCompilerWasmModule: async () =>
        new WebAssembly.Module(Buffer.from(require(`${compiler}.wasm-base64.js`).wasm, 'base64')),
      importName: './query_compiler_fast_bg.js',
    },
  });
  const prisma = new PrismaClient({ adapter: ADAPTERS[provider](url) });
  return {
    outside: prisma,
    transaction: (work) =>
      prisma.$transaction(async (tx: never) => work(tx), { maxWait: 60_000, timeout: 60_000 }),
    close: () => prisma.$disconnect(),
  };
}

/** Lets MariaDB answer as MySQL does: it skips the comments that only MariaDB reads, and prepares no SAVEPOINT. */
export function asOnMysql(app: Application): Application {
  const disguised = (tx: any) =>
    new Proxy(tx, {
      get(_, name) {
        if (name !== '$queryRawUnsafe' && name !== '$executeRawUnsafe') return tx[name];
        return (sql: string, ...values: unknown[]) =>
          sql.includes('SAVEPOINT')
            ? Promise.reject(new Error('Raw query failed. Code: `1295`.'))
            : tx[name](sql.replaceAll('/*M!', '/*'), ...values);
      },
    });
  return { ...app, transaction: (work) => app.transaction((tx) => work(disguised(tx))) };
}
