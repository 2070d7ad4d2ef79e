import { type Command, Option } from 'commander';
import { makeMarkerTable } from '../../effects/marker-setup.js';
import { MarkerTable } from '../../effects/markers.js';
import { DoggedError } from '../../errors.js';
import { secondStoreSettings } from '../../inspect/failed/second-store.js';
import type { QueueCore } from '../../queue/core.js';
import { projectRoot } from '../../queue/project-root.js';
import { addressOf, type StoreAddress } from '../../queue/store-url.js';
import { driverFor, openStore } from '../../store/open.js';
import { displayUrl } from '../../store/settings.js';
import type { SqlDialect } from '../../store/sql/connection.js';
import type { StoreSettings } from '../../store/store.js';
import { print, remark } from '../output.js';
import { withQueue } from '../with-queue.js';

type Database = StoreSettings & { kind: SqlDialect };

const NO_TABLES = 'A queue on Redis has no tables. For job.once, name your database with --markers URL.';

export function addCommand(program: Command): void {
  program
    .command('migrate')
    .description("make or upgrade the queue's tables, and the table of job.once's markers")
    .option('--markers <url>', "the database that job.once's transactions are on (default: the queue's)")
    .option('--sql', "connect to nothing, and print the statements: with --markers, only that database's")
    .addOption(
      new Option('--failed', 'with --sql: only the statements for the store at failed.url').conflicts(
        'markers',
      ),
    )
    .action((options: { markers?: string; sql?: boolean; failed?: boolean }, command: Command) =>
      withQueue(command, async ({ core, file }) => {
        if (options.failed && !options.sql)
          command.error('--failed needs --sql. Without both, the store at failed.url is made too.');
        if (options.failed) return printForFailedJobs(core);
        const other =
          options.markers === undefined
            ? undefined
            : databaseAt(
                core,
                addressOf(options.markers, '--markers', () => projectRoot(file)),
              );
        await (options.sql ? printStatements(core, other) : migrate(core, other));
      }),
    );
}

async function migrate(core: QueueCore, other: Database | undefined): Promise<void> {
  const settings = core.storeSettings();
  await makeStore('The queue', settings);
  const second = secondStoreSettings(core);
  if (second) await makeStore('The store for failed jobs', second);

  const database = other ?? settings;
  if (!isDatabase(database)) return print(NO_TABLES);
  await makeMarkerTable(database);
  print(`The marker table of job.once in ${displayUrl(database.url)} is ready.`);
}

async function makeStore(what: string, settings: StoreSettings): Promise<void> {
  await (await openStore({ ...settings, migrate: true })).close();
  print(`${what} in ${displayUrl(settings.url)} is ready.`);
}

async function printStatements(core: QueueCore, other: Database | undefined): Promise<void> {
  const second = secondStoreSettings(core);
  if (!other && second && isDatabase(second))
    remark(
      'The store at failed.url needs tables too. "dogged migrate --sql --failed" prints their statements.',
    );
  const database = other ?? core.storeSettings();
  if (!isDatabase(database)) return print(`-- ${NO_TABLES}`);
  const ofQueue = other ? [] : await schemaOf(database);
  printScript([...ofQueue, new MarkerTable(database.kind, database.namespace).schema]);
}

async function printForFailedJobs(core: QueueCore): Promise<void> {
  const second = secondStoreSettings(core);
  if (!second) throw new DoggedError('invalid_option', 'The config has no failed.url. Leave --failed out.');
  if (isDatabase(second)) printScript(await schemaOf(second));
  else print('-- The store at failed.url is on Redis, and has no tables.');
}

async function schemaOf(database: Database): Promise<readonly string[]> {
  return (await driverFor(database.kind)).schema?.(database) ?? [];
}

function printScript(statements: readonly string[]): void {
  process.stdout.write(statements.map((statement) => `${statement};\n`).join('\n'));
}

// The config's client options are for the queue's server, and may hold its credentials.
function databaseAt(core: QueueCore, address: StoreAddress): Database {
  const { store } = core.config;
  const settings = { ...store, ...address, connection: address.url === store.url ? store.connection : {} };
  if (isDatabase(settings)) return settings;
  throw new DoggedError(
    'invalid_option',
    `--markers is "${displayUrl(address.url)}", which has no transactions for job.once. ` +
      'Give a sqlite:, postgres:// or mysql:// URL.',
  );
}

function isDatabase(settings: StoreSettings): settings is Database {
  return settings.kind !== 'redis';
}
