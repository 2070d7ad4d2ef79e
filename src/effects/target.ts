import { DoggedError } from '../errors.js';
import { type EffectRecord, isOpenToSettlement } from '../gates/effect.js';
import type { Target } from '../gates/effect-settlement.js';
import { suggest } from '../job/checks.js';
import type { JobRecord } from '../job/record.js';
import type { Store } from '../store/store.js';
import { endOfHolder } from './holds.js';
import { effectIdOf, recordsOf } from './records.js';

interface Candidate {
  gate: string;
  record: EffectRecord;
}

/** The effect for which the job now stands failed, if it does. */
export function uncertainEffectOf({ stored, ledger }: JobRecord): Target | undefined {
  return stored.state === 'failed' && ledger.cause === 'uncertain_effect'
    ? ledger.uncertainEffect
    : undefined;
}

/** The effect of the job's operation that a person means. `name` may also be an effect's id. */
export async function targetOf(
  store: Store,
  job: JobRecord,
  name: string | undefined,
): Promise<Target | undefined> {
  const uncertain = uncertainEffectOf(job);
  if (uncertain && [undefined, uncertain.name, effectIdOf(uncertain.gate)].includes(name)) return uncertain;

  const all: Candidate[] = [];
  for await (const { gate, sharedGate = gate, record } of recordsOf(store, job))
    all.push({ gate: sharedGate, record });
  if (all.length === 0) return undefined;
  const { gate, record } = onlyOne(job, name === undefined ? likeliest(all) : named(job, all, name));

  const { hold, doubt, lastStart } = record;
  const endedAt = hold && (await endOfHolder(store, hold, lastStart.at));
  // Nobody has been asked about a call that left no result after the job failed, or while it goes on.
  const isUnasked =
    (hold ?? doubt) !== undefined && (job.stored.state !== 'failed' || lastStart.at > job.stored.at);
  return {
    gate,
    name: record.name,
    starts: record.starts - Number(isUnasked),
    abandoned: hold && endedAt !== undefined ? { hold, endedAt } : undefined,
  };
}

// If none can be settled, the objection of the only one says why.
function likeliest(all: Candidate[]): Candidate[] {
  const open = all.filter(({ record }) => isOpenToSettlement(record));
  return open.length > 0 ? open : all;
}

function named({ stored }: JobRecord, all: Candidate[], name: string): Candidate[] {
  const found = all.filter(({ gate, record }) => record.name === name || effectIdOf(gate) === name);
  if (found.length > 0) return found;
  const hint = suggest(
    name,
    all.map(({ record }) => record.name),
  );
  throw new DoggedError('invalid_option', `Job ${stored.id} has no effect ${JSON.stringify(name)}. ${hint}`);
}

function onlyOne({ stored }: JobRecord, candidates: Candidate[]): Candidate {
  if (candidates.length === 1) return candidates[0] as Candidate;
  const choices = candidates
    .slice(0, 20)
    .map(
      ({ gate, record: { name, firstStartedAt } }) =>
        `${JSON.stringify(name)} (id ${effectIdOf(gate)}, begun ${new Date(firstStartedAt).toISOString()})`,
    );
  throw new DoggedError(
    'invalid_option',
    `Job ${stored.id} has ${candidates.length} effects that could be meant: ${choices.join(', ')}. ` +
      'Give the name or the id of one, with --effect-name (in code, name).',
  );
}
