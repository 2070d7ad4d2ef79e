import { rankOf } from '../../job/transition.js';
import type { QueueCore } from '../../queue/core.js';
import type { Draft } from '../../queue/draft.js';
import { labelsOf } from '../../queue/labels.js';
import { charactersOf } from '../scan.js';
import { restoreEffect } from './carried-effects.js';
import { MOVED_UNTIL_GATE } from './chores.js';
import { type IncomingJob, jobOfLine } from './incoming-line.js';
import { noteSkip, type SkipReport } from './skips.js';

export interface ImportResult extends SkipReport {
  imported: number;
  /** How many were left out because the store has a job with their id, in whatever state. */
  known: number;
}

/** The parsed lines, each with what a message calls it. */
export type Lines = AsyncIterable<{ subject: string; value: unknown }>;

/** Where the checked jobs wait, outside memory, until the last line has been checked. */
export interface WaitingRoom {
  add(batch: IncomingJob[]): Promise<void>;
  batches(): AsyncIterable<IncomingJob[]>;
}

const JOBS_A_COMMIT = 250;
const CHARACTERS_A_COMMIT = 2 ** 19;
const ID_REMEMBERED_MS = 86_400_000;
const SWEPT_AT_ONCE = 2000;
const RESERVED =
  'A job with this id was removed lately, and may have run. An id stays reserved for a minute from dispatch, ' +
  'or for a day if it was given or imported. Import the file again after that.';

/** Checks every line, and only then stores the jobs, as failed. */
export async function importFailed(
  core: QueueCore,
  lines: Lines,
  room: WaitingRoom,
  onProgress?: (imported: number) => void,
): Promise<ImportResult> {
  for await (const jobs of inParts(core, lines)) await room.add(jobs);

  const store = await core.store();
  // With no worker running, nobody has freed the ids of the jobs that were forgotten.
  while (await store.sweep(SWEPT_AT_ONCE));

  const result: ImportResult = { imported: 0, known: 0, skipped: 0, skips: [] };
  for await (const jobs of room.batches()) {
    const found = await store.get([...new Set(jobs.map((job) => job.id))]);
    const states = new Map(found.map((job) => [job.id, job.state]));
    const reserved = jobs.filter((job) => states.get(job.id) === 'forgotten');
    const absent = jobs.filter((job) => !states.has(job.id));
    const added = await core.commit((draft) => absent.filter((job) => addFailed(draft, job)));

    for (const { id } of reserved) noteSkip(result, { id, reason: 'id_reserved', message: RESERVED });
    result.imported += added.length;
    result.known += jobs.length - reserved.length - added.length;
    onProgress?.(result.imported);
  }
  // These jobs failed before the time up to which workers have moved jobs to failed.url.
  await core.commit((draft) => draft.remove(MOVED_UNTIL_GATE));
  return result;
}

async function* inParts(core: QueueCore, lines: Lines): AsyncGenerator<IncomingJob[]> {
  let part: IncomingJob[] = [];
  let characters = 0;
  for await (const { subject, value } of lines) {
    const job = jobOfLine(core.config.codec, value, subject);
    characters += charactersOf(job);
    if (part.push(job) < JOBS_A_COMMIT && characters < CHARACTERS_A_COMMIT) continue;
    yield part;
    [part, characters] = [[], 0];
  }
  if (part.length > 0) yield part;
}

// Not by `addJob`: a failed job holds no key and no slot, and takes them when it is replayed.
function addFailed(
  draft: Draft,
  { id, queue, failedAt, envelope, body, ledger, effects }: IncomingJob,
): boolean {
  if (draft.isKnown(id)) return false;
  // A job that seemed to have failed in the future would be out of every command's reach until then.
  const at = Math.min(failedAt, draft.now);
  const placement = { queue, state: 'failed', rank: rankOf(envelope, at), at, holder: '', ledger } as const;
  const rememberUntil = draft.now + ID_REMEMBERED_MS;
  draft.insert({ id, ...placement, body, labels: labelsOf(envelope), rememberUntil }, false);
  for (const effect of effects) restoreEffect(draft, id, envelope.operationKey, effect);
  return true;
}
