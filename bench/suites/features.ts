import { join } from 'node:path';
import { Command, Option } from 'commander';
import { BASE, GROUPS, GROWING } from '../features/cases.js';
import type { Rates, Run } from '../features/run.js';
import { figure, markdownTable, median } from '../harness/figures.js';
import { inFreshProcess } from '../harness/fresh-process.js';
import {
  type Place,
  type RunningStore,
  STORE_NAMES,
  STORES,
  type StoreName,
  withStore,
} from '../harness/stores.js';

interface Options {
  store: StoreName[];
  group: string[];
  case?: string[];
  rounds: string;
}

const RUN = join(import.meta.dirname, '../features/run.ts');
const FILL = join(import.meta.dirname, '../features/fill.ts');
const TIMEOUT_MS = 600_000;

/** What Dogged's own features and sizes cost, each beside the plain case. */
export async function run(args: string[]): Promise<void> {
  const groups = Object.keys(GROUPS);
  const options = new Command('npm run bench -- features')
    .addOption(
      new Option('--store <names...>', 'only these').choices(STORE_NAMES).default(STORE_NAMES, 'all'),
    )
    .addOption(new Option('--group <names...>', 'only these').choices(groups).default(groups, 'all'))
    .option('--case <texts...>', 'only the cases whose names begin so')
    .option('--rounds <count>', 'runs of each case', '3')
    .parse(args, { from: 'user' })
    .opts<Options>();
  for (const store of options.store) {
    await withStore(store, async (running) => {
      for (const group of options.group) {
        console.log(`${STORES[store].title}: ${group}\n\n${await table(running, group, options)}\n`);
      }
    });
  }
}

async function table(store: RunningStore, group: string, options: Options): Promise<string> {
  const isChosen = (name: string): boolean => options.case?.some((text) => name.startsWith(text)) ?? true;
  const cases = Object.entries(GROUPS[group]!).filter(([name]) => isChosen(name));
  const rounds: Rates[][] = cases.map(() => []);
  const isGrowing = GROWING.includes(group);
  async function runCase(index: number, place: Place): Promise<void> {
    const [name, changes] = cases[index]!;
    const input: Run = { place, spec: { ...BASE, ...changes } };
    const limits = { ...place, timeoutMs: TIMEOUT_MS };
    if (input.spec.beside && (rounds[index]!.length === 0 || !isGrowing))
      await inFreshProcess(FILL, input, limits).result;
    const rates = await inFreshProcess<Rates>(RUN, input, limits).result;
    console.error(
      `${group}, ${name}, round ${rounds[index]!.push(rates)}: ${figure(rates.dispatch)} and ${figure(rates.drain)}`,
    );
  }
  if (isGrowing) {
    await store.withPlace(async (place) => {
      for (const index of cases.keys())
        for (let round = 0; round < Number(options.rounds); round++) await runCase(index, place);
    });
  } else {
    for (let round = 0; round < Number(options.rounds); round++)
      for (const index of cases.keys()) await store.withPlace((place) => runCase(index, place));
  }
  const medianOf = (index: number, rate: keyof Rates): number =>
    median(rounds[index]!.map((rates) => rates[rate]));
  const rows = cases.map(([name], index) => [
    name,
    figure(medianOf(index, 'dispatch')),
    figure(medianOf(index, 'drain')),
    `${Math.round((100 * medianOf(index, 'drain')) / medianOf(0, 'drain'))}%`,
    figure(medianOf(index, 'upkeepMs')),
  ]);
  return markdownTable(['Case', 'Dispatch a second', 'Drain a second', 'Of the first', 'Upkeep, ms'], rows);
}
