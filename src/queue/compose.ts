import { DoggedError } from '../errors.js';
import {
  type Batch,
  type BatchPlan,
  batchGate,
  CALLBACKS,
  changeBatch,
  memberOf,
  openBatch,
} from '../gates/batch.js';
import { checkLinks, type Link } from '../gates/chain.js';
import { checkOptions, flag, invalid, listOf } from '../job/checks.js';
import type { PendingJob } from '../job/definition.js';
import { newId } from '../job/ids.js';
import { jobId, shortText, type TransactionOption } from '../job/options.js';
import type { Outgoing } from '../job/outgoing.js';
import type { Awaitable } from '../store/script.js';
import type { QueueCore } from './core.js';
import { sendPrepared } from './dispatch.js';
import { CHARACTERS_A_WRITE, JOBS_A_WRITE } from './dispatch-line.js';
import type { Draft } from './draft.js';
import { CALLERS_ID_REMEMBERED_MS, followUp } from './outgoing.js';
import { pendingJob, preparePart } from './parts.js';
import type { Dispatched } from './steps.js';

/** A chain is stored in one write. */
const MOST_JOBS_IN_A_CHAIN = 10_000;

export interface BatchOptions {
  /** With it, repeating the call adds only the members that are not stored yet. They must come in the same order. */
  id?: string;
  /** For showing. */
  name?: string;
  /** Whether the other members go on after one has failed. If not, those that have not started are cancelled. */
  allowFailures?: boolean;
  /** Queued when every member has completed or deleted itself. */
  onSuccess?: PendingJob;
  /** Queued at the first failure. */
  onFailure?: PendingJob;
  /** Queued when no member is left to run, however they ended. */
  onFinish?: PendingJob;
}

/** A job, or a batch: a list of jobs, alone or with options. A batch in a chain allows failures by default. */
export type ChainLink =
  PendingJob | readonly PendingJob[] | ({ batch: readonly PendingJob[] } & Omit<BatchOptions, 'id'>);

export interface ChainOptions extends TransactionOption {
  /** A second chain with a known id stores nothing. */
  id?: string;
  /** Queued each time that a link fails. */
  onFailure?: PendingJob;
}

const BATCH_CHECKS = {
  name: shortText,
  allowFailures: flag,
  onSuccess: pendingJob,
  onFailure: pendingJob,
  onFinish: pendingJob,
};

export async function dispatchChain(
  core: QueueCore,
  given: unknown,
  options: unknown = {},
): Promise<Dispatched> {
  const { id, onFailure, tx } = checkOptions('chain', options, {
    id: jobId,
    onFailure: pendingJob,
    tx: (value) => value,
  });
  const parts = listOf((link) => link)(given, 'chain: the links');
  const size = parts.reduce<number>((sum, link) => sum + (membersOfLink(link)?.length ?? 1), 0);
  if (parts.length === 0 || size > MOST_JOBS_IN_A_CHAIN) {
    const remedy = `Give it 1 to ${MOST_JOBS_IN_A_CHAIN}; a job can add more to its batch, or start another chain.`;
    throw new DoggedError('invalid_option', `chain: it has ${size} jobs. ${remedy}`);
  }
  const [links, failure] = await Promise.all([
    Promise.all(parts.map((link, index) => prepareLink(core, `chain: links[${index}]`, link))),
    (async () => onFailure && preparePart(core.config, 'chain: onFailure', onFailure))(),
  ]);
  const [first] = links.flatMap((link) => ('job' in link ? [link.job] : link.members));
  const carrier = followUp(first?.queue ?? core.defaultQueue, { name: '#chain' }, '');
  const chain = { links: checkLinks(links, 'chain: the links'), onFailure: failure, keepFor: keepFor(core) };
  const [dispatched] = await sendPrepared(
    core,
    'chain',
    [{ ...carrier, id: id ?? carrier.id, isFresh: id === undefined, chain }],
    tx,
  );
  return dispatched as Dispatched;
}

function membersOfLink(link: unknown): unknown[] | undefined {
  const members: unknown = Array.isArray(link) ? link : (link as { batch?: unknown } | undefined)?.batch;
  return Array.isArray(members) ? members : undefined;
}

async function prepareLink(core: QueueCore, subject: string, link: unknown): Promise<Link> {
  const given = membersOfLink(link);
  if (!given) {
    const job = await preparePart(core.config, subject, link);
    if (job.isFresh) return { job };
    throw invalid(
      `${subject}: id`,
      job.id,
      'but a link with a known id could not run. Give the id to the chain.',
    );
  }
  const { batch: _, ...options } = Array.isArray(link) ? { batch: link } : (link as { batch: unknown });
  const [batch, members] = await Promise.all([
    planBatch(core, subject, { allowFailures: true, ...checkOptions(subject, options, BATCH_CHECKS) }),
    Promise.all(given.map(async (member, index) => preparePart(core.config, `${subject}[${index}]`, member))),
  ]);
  return { batch, members };
}

async function planBatch(core: QueueCore, subject: string, options: BatchOptions): Promise<BatchPlan> {
  const { id = newId(), name, allowFailures = false } = options;
  const callbacks = await Promise.all(
    CALLBACKS.filter((each) => options[each]).map(
      async (each) => [each, await preparePart(core.config, `${subject}: ${each}`, options[each])] as const,
    ),
  );
  return { id, name, allowFailures, callbacks: Object.fromEntries(callbacks), keepFor: keepFor(core) };
}

// At least as long as a caller's id for a job is remembered.
function keepFor({ config }: QueueCore): number {
  return Math.max(config.history.maxAge, CALLERS_ID_REMEMBERED_MS);
}

export async function dispatchBatch(
  core: QueueCore,
  members: unknown,
  options: unknown = {},
): Promise<Dispatched> {
  const isIterable =
    typeof members === 'object' &&
    members !== null &&
    (Symbol.iterator in members || Symbol.asyncIterator in members);
  if (!isIterable)
    throw invalid(
      'batch: the members',
      members,
      'which is not a list. Pass an array or an iterable of job.with(payload).',
    );
  const checked = checkOptions('batch', options, { ...BATCH_CHECKS, id: jobId });
  const prepareAt = (member: unknown, index: number): Awaitable<Outgoing> =>
    preparePart(core.config, `batch: members[${index}]`, member);
  // An array is checked whole before anything is stored.
  const [plan, ready] = await Promise.all([
    planBatch(core, 'batch', checked),
    Array.isArray(members)
      ? Promise.all(members.map(async (member, index) => prepareAt(member, index)))
      : undefined,
  ]);
  const known =
    checked.id === undefined
      ? undefined
      : await core.commit((draft) => draft.read<Batch>(batchGate(plan.id)));
  if (known && !known.isOpen) return { id: plan.id, duplicate: true };

  let jobs: Outgoing[] = [];
  let characters = 0;
  let count = 0;
  const write = (isLast: boolean): Promise<boolean> => {
    const [some, end] = [jobs, count];
    [jobs, characters] = [[], 0];
    return core.commit((draft) => addMembers(draft, plan, some, end, isLast));
  };
  for await (const member of ready ?? (members as AsyncIterable<unknown>)) {
    if (count < (known?.received ?? 0)) {
      count++;
      continue;
    }
    const job = ready ? (member as Outgoing) : await prepareAt(member, count);
    const isFull =
      jobs.length === JOBS_A_WRITE ||
      (characters + job.payloadText.length > CHARACTERS_A_WRITE && jobs.length > 0);
    if (isFull && !(await write(false))) break;
    jobs.push(job);
    characters += job.payloadText.length;
    count++;
  }
  await write(true);
  return { id: plan.id, duplicate: false };
}

/** `jobs` are the producer's members up to `end`. False if the batch takes no more, as after a cancel. */
function addMembers(
  draft: Draft,
  plan: BatchPlan,
  jobs: readonly Outgoing[],
  end: number,
  isLast: boolean,
): boolean {
  const { isOpen, received } = openBatch(draft, plan);
  if (!isOpen) return false;
  // Another producer with the same id may have stored some of them.
  for (const job of jobs.slice(Math.max(0, jobs.length - (end - received))))
    draft.add(memberOf(plan.id, job));
  changeBatch(draft, plan.id, (batch) => {
    batch.received = Math.max(received, end);
    batch.isOpen = !isLast;
  });
  return true;
}
