import { batchLabel } from '../../gates/batch.js';
import { isFinished } from '../../job/record.js';
import type { QueueCore } from '../../queue/core.js';
import type { Store } from '../../store/store.js';
import { Batches, type BatchInfo } from '../batches.js';
import type { Composition } from '../by-id.js';
import type { ChainInfo } from '../chains.js';
import { jobsLabelled } from '../scan.js';
import { counted, figure, listed } from '../words.js';
import type { Verdict } from './explanation.js';

/** Members are indexed by their batch and not by their state, so a large batch is not read to its end. */
const MOST_MEMBERS_READ = 2000;
const MEMBER_STATES = ['pending', 'completed', 'deleted', 'failed', 'cancelled'] as const;

/** Where a chain or a batch stands, and the job that keeps it there. */
export interface Standing {
  verdicts: Verdict[];
  jobId?: string | undefined;
}

export function standingOf(core: QueueCore, composition: Composition): Promise<Standing> {
  return 'chain' in composition ? ofChain(core, composition.chain) : ofBatch(core, composition.batch);
}

async function ofChain(core: QueueCore, chain: ChainInfo): Promise<Standing> {
  const { id, state, current } = chain;
  const verdict: Verdict = {
    about: 'state',
    text:
      state === 'completed'
        ? `The chain ${id} has completed its ${counted(chain.length, 'link')}.`
        : `The chain ${id} ${state === 'failed' ? 'has' : 'is'} ${state} at link ${describeLink(chain)}.`,
    advice: state === 'failed' ? 'It goes on from there when what has failed is retried.' : undefined,
  };
  if (state === 'completed') return { verdicts: [verdict] };
  if (current.kind !== 'batch') return { verdicts: [verdict], jobId: current.id };
  const batch = await new Batches(core).get(current.id);
  const inner = batch && (await ofBatch(core, batch));
  return { ...inner, verdicts: [verdict, ...(inner?.verdicts ?? [])] };
}

/** As in `2 of 3: the job "publish" (ID)`. */
export function describeLink({ done, length, current: { kind, id, name } }: ChainInfo): string {
  const noun = { job: 'the job', batch: 'the batch', duplicate: 'a duplicate, whose work is left to' }[kind];
  return `${Math.min(done + 1, length)} of ${length}: ${noun} ${named(id, name)}`;
}

async function ofBatch(core: QueueCore, batch: BatchInfo): Promise<Standing> {
  const { id, name, state, failed, pending } = batch;
  const stands =
    state === 'adding' ? 'is still being added to' : `${state === 'failed' ? 'has' : 'is'} ${state}`;
  const text = `The batch ${named(id, name)} ${stands}, with ${describeMembers(batch)}.`;
  const replay = state === 'cancelled' ? '' : `, and "dogged retry --batch ${id}" replays them`;
  const advice =
    state === 'adding'
      ? 'If its producer has died, repeat the call with the same id and members, or cancel the batch.'
      : failed > 0
        ? `"dogged failed --batch ${id}" lists the failures${replay}.`
        : undefined;
  const verdicts: Verdict[] = [{ about: 'state', text, advice }];
  if (pending + failed === 0) return { verdicts };
  return { verdicts, jobId: await memberAmong(await core.store(), id, pending > 0 ? 'pending' : 'failed') };
}

/** As in `3 members: 2 completed and 1 failed`. */
export function describeMembers(batch: BatchInfo): string {
  const parts = MEMBER_STATES.filter((state) => batch[state] > 0).map(
    (state) => `${figure(batch[state])} ${state}`,
  );
  return counted(batch.total, 'member') + (parts.length > 0 ? `: ${listed(parts)}` : '');
}

async function memberAmong(
  store: Store,
  batch: string,
  wanted: 'pending' | 'failed',
): Promise<string | undefined> {
  let read = 0;
  for await (const { id, state } of jobsLabelled(store, batchLabel(batch))) {
    if (wanted === 'failed' ? state === 'failed' : state !== 'forgotten' && !isFinished(state)) return id;
    if (++read === MOST_MEMBERS_READ) break;
  }
  return undefined;
}

function named(id: string, name: string | undefined): string {
  return name === undefined ? id : `${JSON.stringify(name)} (${id})`;
}
