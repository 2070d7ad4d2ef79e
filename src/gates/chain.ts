import { DoggedError } from '../errors.js';
import type { Outgoing } from '../job/outgoing.js';
import type { EndState, Failure } from '../job/record.js';
import {
  addFollower,
  type BatchPlan,
  changeBatch,
  failureOfBatch,
  keepMembers,
  memberOf,
  openBatch,
  releaseMembers,
} from './batch.js';
import { followHolder } from './unique.js';
import { indexGate, type JobsView, keyFor } from './view.js';

export const CHAIN_INDEX = 'chains/';

export type Link = { job: Outgoing } | { batch: BatchPlan; members: Outgoing[] };

/** Plain data. */
export interface ChainPlan {
  links: Link[];
  onFailure?: Outgoing | undefined;
  /** How long it is kept after it has ended. */
  keepFor: number;
}

export interface ChainPlace {
  id: string;
  index: number;
}

export type ChainState = 'running' | 'completed' | 'failed' | 'cancelled';

export interface Chain {
  id: string;
  state: ChainState;
  length: number;
  /** The link that it has come to. */
  index: number;
  /** That link's job or batch. For a duplicate, the job that it waits for. */
  current: { kind: 'job' | 'batch' | 'duplicate'; id: string; name: string | undefined };
  /** The link before that one, if it was a batch. */
  previousBatch?: string | undefined;
  failures: number;
  createdAt: number;
  endedAt?: number | undefined;
  keepFor: number;
}

/** A batch or a unique job can end as it starts, and starts the next link from within. This bounds that depth. */
const MOST_INSTANT_LINKS = 500;

export function checkLinks(links: Link[], subject: string): Link[] {
  const instant = links.filter((link) => 'batch' in link || link.job.envelope.unique).length;
  if (links.length > 0 && instant <= MOST_INSTANT_LINKS) return links;
  throw new DoggedError(
    'invalid_option',
    `${subject} must be at least one, with ${MOST_INSTANT_LINKS} batches and unique jobs at most. Split the chain.`,
  );
}

export function chainGate(id: string): string {
  return keyFor('chain', id);
}

// Each link waits in a gate of its own, so a step of a long chain costs no more than one of a short chain.
function partGate(id: string, part: number | 'onFailure'): string {
  return `${keyFor('link', id)}/${part}`;
}

/** False if a chain with this id is known. */
export function startChain(gates: JobsView, id: string, { links, onFailure, keepFor }: ChainPlan): boolean {
  if (gates.read(chainGate(id))) return false;
  for (const [index, link] of links.entries()) gates.write(partGate(id, index), link);
  if (onFailure) gates.write(partGate(id, 'onFailure'), onFailure);
  gates.write(indexGate(CHAIN_INDEX, { id, createdAt: gates.now }), id);
  const current = { kind: 'job', id, name: undefined } as const;
  startLink(gates, {
    id,
    state: 'running',
    length: links.length,
    index: 0,
    current,
    failures: 0,
    createdAt: gates.now,
    keepFor,
  });
  return true;
}

/** A link has ended, or (`pending`) has been replayed. A job that deleted itself has done its part. */
export function linkMoved(gates: JobsView, { id, index }: ChainPlace, to: EndState | 'pending'): void {
  const chain = gates.read<Chain>(chainGate(id));
  // Asked for now, so that one reading brings both.
  if (to === 'completed') gates.read(partGate(id, index + 1));
  if (chain?.index !== index || chain.endedAt !== undefined) return;
  if (to === 'pending') return gates.write(chainGate(id), { ...chain, state: 'running' });
  if (to === 'failed') return failChain(gates, chain);
  if (to === 'cancelled' || to === 'forgotten') return endChain(gates, chain, 'cancelled');
  if (index + 1 === chain.length) return endChain(gates, chain, 'completed');
  if (chain.previousBatch !== undefined) releaseMembers(gates, chain.previousBatch, chainGate(id));
  startLink(gates, { ...chain, state: 'running', index: index + 1, previousBatch: currentBatch(chain) });
}

function startLink(gates: JobsView, chain: Chain): void {
  const place = { id: chain.id, index: chain.index };
  const link = gates.read<Link>(partGate(chain.id, chain.index));
  if (!link) return;
  gates.remove(partGate(chain.id, chain.index));
  const arrive = (current: Chain['current']): void => gates.write(chainGate(chain.id), { ...chain, current });

  if ('batch' in link) {
    const { id, name } = link.batch;
    arrive({ kind: 'batch', id, name });
    openBatch(gates, { ...link.batch, chain: place });
    keepMembers(gates, id, chainGate(chain.id));
    for (const member of link.members) gates.add(memberOf(id, member, chain.previousBatch));
    return changeBatch(gates, id, (batch) => (batch.isOpen = false));
  }
  const { envelope } = link.job;
  const { id, duplicate } = addFollower(gates, chain.previousBatch, link.job, { chain: place });
  arrive({ kind: duplicate ? 'duplicate' : 'job', id, name: envelope.name });
  // The job that holds the key does this link's work, so the chain goes on when that one has ended.
  const ended = duplicate && envelope.unique && followHolder(gates, envelope.unique, place);
  if (ended) linkMoved(gates, place, ended);
}

function failChain(gates: JobsView, chain: Chain): void {
  if (chain.state === 'failed') return;
  const failures = chain.failures + 1;
  const failed: Chain = { ...chain, state: 'failed', failures };
  gates.write(chainGate(chain.id), failed);
  const onFailure = lastOnFailure(gates, failed);
  if (onFailure)
    addFollower(gates, batchOfLink(chain), onFailure, { failedPart: failureOfLink(gates, chain) });
}

/** The chain's `onFailure`, with the id that it has for the latest failure. */
export function lastOnFailure(gates: JobsView, { id, failures }: Chain): Outgoing | undefined {
  const job = gates.read<Outgoing>(partGate(id, 'onFailure'));
  return job && failures > 1 ? { ...job, id: `${job.id}-${failures}` } : job;
}

export function failureOfLink(gates: JobsView, { current }: Chain): Failure | undefined {
  return current.kind === 'batch' ? failureOfBatch(gates, current.id) : gates.failureOf(current.id);
}

/** The `job.batch` of the link that it has come to. */
export function batchOfLink(chain: Chain): string | undefined {
  return currentBatch(chain) ?? chain.previousBatch;
}

/** A chain keeps the members of a batch until the link after that batch has ended. */
export function batchesKeptBy(chain: Chain): string[] {
  return [chain.previousBatch, currentBatch(chain)].filter((id) => id !== undefined);
}

function currentBatch({ current }: Chain): string | undefined {
  return current.kind === 'batch' ? current.id : undefined;
}

function endChain(gates: JobsView, chain: Chain, state: ChainState): void {
  for (let index = chain.index + 1; index < chain.length; index++) gates.remove(partGate(chain.id, index));
  gates.remove(partGate(chain.id, 'onFailure'));
  for (const id of batchesKeptBy(chain)) releaseMembers(gates, id, chainGate(chain.id));
  gates.write(indexGate(CHAIN_INDEX, chain), chain.id, gates.now + chain.keepFor);
  gates.write(chainGate(chain.id), { ...chain, state, endedAt: gates.now }, gates.now + chain.keepFor);
}
