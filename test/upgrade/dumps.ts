import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import Database from 'better-sqlite3';
import { Redis } from 'ioredis';
import { createConnection } from 'mysql2/promise';
import type { StoreKind } from '../../src/store/store.js';
import { postgresBinary, sql } from '../support/postgres-server.js';

// A store as text, and back.

export const dumpFile = (name: string) => fileURLToPath(new URL(`format-1/${name}`, import.meta.url));
const read = (name: string) => readFileSync(dumpFile(name), 'utf8');
const write = (name: string, lines: string[]) => writeFileSync(dumpFile(name), `${lines.join('\n')}\n`);
const sqliteFiles = (url: string) =>
  [
    [url.slice('sqlite:'.length), 'sqlite.sql'],
    [`${url.slice('sqlite:'.length)}-leases`, 'sqlite-leases.sql'],
  ] as const;

/** Runs statements as an administrator would. */
export async function runStatements(url: string, text: string): Promise<any> {
  if (url.startsWith('postgres')) return sql(url, text);
  if (url.startsWith('sqlite')) {
    const db = new Database(url.slice('sqlite:'.length));
    try {
      return text.startsWith('SELECT') ? db.prepare(text).all() : void db.exec(text);
    } finally {
      db.close();
    }
  }
  const connection = await createConnection({ uri: url, multipleStatements: true });
  return (await connection.query(text).finally(() => connection.end()))[0];
}

export const RESTORE: Record<StoreKind, (url: string) => Promise<unknown>> = {
  async sqlite(url) {
    for (const [file, name] of sqliteFiles(url))
      await runStatements(`sqlite:${file}`, `PRAGMA journal_mode = WAL; BEGIN; ${read(name)} COMMIT`);
  },
  postgres: (url) => runStatements(url, read('postgres.sql')),
  mysql: (url) => runStatements(url, read('mysql.sql')),
  async redis(url) {
    const redis = new Redis(url);
    for (const line of read('redis.jsonl').trim().split('\n'))
      await redis.call(...(JSON.parse(line) as [string]));
    redis.disconnect();
  },
};

export const DUMP: Record<StoreKind, (url: string) => Promise<void>> = {
  async sqlite(url) {
    for (const [file, name] of sqliteFiles(url)) {
      const db = new Database(file);
      const objects = db
        .prepare('SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL')
        .all() as any[];
      const inserts = objects
        .filter(({ type }) => type === 'table')
        .flatMap(({ name }) => {
          const values = (db.pragma(`table_info("${name}")`) as any[]).map(
            (column) => `quote(${column.name})`,
          );
          const rows = db.prepare(`SELECT ${values.join(` || ', ' || `)} FROM "${name}"`).pluck();
          return rows.all().map((row) => `INSERT INTO "${name}" VALUES (${row as string});`);
        });
      write(name, [...objects.map((object) => `${object.sql};`), ...inserts]);
      db.close();
    }
  },
  async postgres(url) {
    const text = execFileSync(postgresBinary('pg_dump')!, ['--inserts', '--no-owner', url], {
      encoding: 'utf8',
    });
    write(
      'postgres.sql',
      text.split('\n').filter((line) => !/^(--|\\|SET (?!check_function_bodies)|$)/.test(line)),
    );
  },
  async mysql(url) {
    const connection = await createConnection(url);
    const rowsOf = async (text: string) => (await connection.query(text))[0] as any[];
    const lines: string[] = [];
    for (const table of (await rowsOf('SHOW TABLES')).map((row) => String(Object.values(row)[0]))) {
      lines.push(`${(await rowsOf(`SHOW CREATE TABLE ${table}`))[0]['Create Table']};`);
      for (const row of await rowsOf(`SELECT * FROM ${table}`)) {
        const values = Object.values(row).map((value) => (Buffer.isBuffer(value) ? value.toString() : value));
        lines.push(connection.format(`INSERT INTO ${table} VALUES (?);`, [values]));
      }
    }
    write('mysql.sql', lines);
    await connection.end();
  },
  async redis(url) {
    const redis = new Redis(url);
    const commands: string[][] = [];
    for (const key of (await redis.keys('*')).sort()) {
      if ((await redis.type(key)) === 'hash') {
        for (const entry of Object.entries(await redis.hgetall(key))) commands.push(['HSET', key, ...entry]);
      } else {
        for (const member of await redis.zrange(key, '0', '-1'))
          commands.push(['ZADD', key, (await redis.zscore(key, member))!, member]);
      }
    }
    write(
      'redis.jsonl',
      commands.map((command) => JSON.stringify(command)),
    );
    redis.disconnect();
  },
};
