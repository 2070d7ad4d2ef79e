import { fingerprintOf } from '../../job/fingerprint.js';
import { type JobRecord, openRecord, payloadTextOf } from '../../job/record.js';
import { rankOf } from '../../job/transition.js';
import type { QueueCore } from '../../queue/core.js';
import { positionOf, type Scan, type Store, type StoredJob } from '../../store/store.js';
import { COPIES_A_READ, wholeJobs } from '../failed/copies.js';
import { charactersOf, pagesOf, placeOf } from '../scan.js';

// Nothing indexes a job by its payload, since every job would pay for that. So twins are looked for among a
// bounded number of neighbours: in each list, on both sides of where a twin would stand.

const LISTS = ['completed', 'failed', 'waiting', 'scheduled', 'parked', 'deleted', 'cancelled'] as const;
const JOBS_A_SIDE = 300;
const CHARACTERS_A_SIDE = 2 ** 20;
const FIRST_PAGE = 16;

export interface TwinSearch {
  twins: JobRecord[];
  compared: number;
  /** How far in time, at the least, it looked each way. Infinite if it saw every job of the queue. */
  reach: number;
}

interface Side {
  scan: Omit<Scan, 'limit'>;
  from: number;
}

/** Other jobs of the same queue with this job's name and payload. Nothing if the payload cannot be read. */
export async function searchTwins(core: QueueCore, job: JobRecord): Promise<TwinSearch | undefined> {
  const isTwinPayload = payloadMatcher(core, job);
  if (!isTwinPayload) return undefined;
  const store = await core.store();
  const [running, sides] = await Promise.all([
    store.running(),
    Promise.all(sidesOf(job).map((side) => readSide(store, side))),
  ]);
  const seen = [
    ...running.filter(({ queue }) => queue === job.stored.queue),
    ...sides.flatMap((side) => side.jobs),
  ];
  const others = new Map(seen.map((stored) => [stored.id, stored]));
  others.delete(job.stored.id);

  const namesakes = Array.from(others.values(), openRecord)
    .filter(({ envelope }) => envelope.name === job.envelope.name && envelope.operationKey === undefined)
    .map((other) => ({ other, apart: Math.abs(other.envelope.dispatchedAt - job.envelope.dispatchedAt) }))
    .sort((one, other) => one.apart - other.apart);
  const tooFar = new Set(namesakes.filter(({ other }) => other.ledger.copy).slice(COPIES_A_READ));
  const near = namesakes.filter((each) => !tooFar.has(each)).map(({ other }) => other);
  return {
    twins: (await wholeJobs(core, near)).filter(isTwinPayload),
    compared: others.size - tooFar.size,
    reach: Math.min(...sides.map((side) => side.reach), ...Array.from(tooFar, ({ apart }) => apart)),
  };
}

function sidesOf({ stored, envelope, ledger }: JobRecord): Side[] {
  const { queue } = stored;
  const dueAt = envelope.dueAt ?? envelope.dispatchedAt;
  const firstEndAt = ledger.attempts?.[0]?.endedAt ?? dueAt;
  return LISTS.flatMap((state): Side[] => {
    const from = state === 'waiting' ? rankOf(envelope, dueAt) : firstEndAt;
    const whereTwinWouldBe = [
      { from, scan: { queue, state, descending: false, min: from } },
      { from, scan: { queue, state, descending: true, max: from - 1 } },
    ];
    if (state !== stored.state) return whereTwinWouldBe;
    const besideIt = [false, true].map((descending) => ({
      from: positionOf(stored),
      scan: { queue, state, descending, after: placeOf(stored) },
    }));
    return positionOf(stored) === from ? besideIt : [...besideIt, ...whereTwinWouldBe];
  });
}

async function readSide(store: Store, { scan, from }: Side): Promise<{ jobs: StoredJob[]; reach: number }> {
  const jobs: StoredJob[] = [];
  let characters = 0;
  for await (const page of pagesOf(store, scan, FIRST_PAGE)) {
    jobs.push(...page);
    characters += page.reduce((sum, job) => sum + charactersOf(job), 0);
    if (jobs.length >= JOBS_A_SIDE || characters >= CHARACTERS_A_SIDE)
      return { jobs, reach: Math.abs(positionOf(jobs.at(-1) as StoredJob) - from) };
  }
  return { jobs, reach: Number.POSITIVE_INFINITY };
}

function payloadMatcher(
  { config: { codec } }: QueueCore,
  job: JobRecord,
): ((other: JobRecord) => boolean) | undefined {
  const fingerprint = ({ stored, ledger }: JobRecord): string | undefined => {
    try {
      return ledger.copy ? undefined : fingerprintOf(codec.decode(payloadTextOf(stored)));
    } catch {
      return undefined;
    }
  };
  const wanted = fingerprint(job);
  return wanted === undefined ? undefined : (other) => fingerprint(other) === wanted;
}
