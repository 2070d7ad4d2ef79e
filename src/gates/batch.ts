import type { Outgoing } from '../job/outgoing.js';
import type { EndState, Failure } from '../job/record.js';
import type { ChainPlace } from './chain.js';
import { addFailed, firstFailed, removeFailed } from './failed-members.js';
import { pin, unpin } from './pin.js';
import { indexGate, type JobsView, keyFor } from './view.js';
import { withFields } from '../job/with-fields.js';

export const BATCH_INDEX = 'batches/';
export const CALLBACKS = ['onSuccess', 'onFailure', 'onFinish'] as const;
export type CallbackName = (typeof CALLBACKS)[number];

/** All of a batch but its members. Plain data. */
export interface BatchPlan {
  id: string;
  name?: string | undefined;
  allowFailures: boolean;
  callbacks: Partial<Record<CallbackName, Outgoing>>;
  /** How long it is kept after it has finished. */
  keepFor: number;
  chain?: ChainPlace;
}

export interface Batch extends Omit<BatchPlan, 'callbacks'>, Record<EndState | 'pending', number> {
  createdAt: number;
  finishedAt?: number | undefined;
  /** How many of its producer's members it has been given, so that a repeat of the call can skip them. */
  received: number;
  duplicates: number;
  /** Its producer has more members to add. */
  isOpen: boolean;
  /** Members that have not started must not run. */
  stoppedBy?: 'failure' | 'cancel' | undefined;
  /** The callbacks that have not been queued yet. */
  owed: CallbackName[];
  /** What follows it and has not ended: jobs by their ids, and its chain by its gate. */
  followers?: string[];
  /** Its members' label is pinned. */
  isPinned?: boolean;
  /** Absent if it was opened in format 1, which did not record its followers or its failed members. */
  format?: 2;
}

export function batchGate(id: string): string {
  return keyFor('batch', id);
}

export function batchLabel(id: string): string {
  return keyFor('member', id);
}

/** Gives the batch as it is, or else a new and open one. */
export function openBatch(gates: JobsView, { callbacks, ...plan }: BatchPlan): Batch {
  const known = gates.read<Batch>(batchGate(plan.id));
  if (known) return known;
  const owed = CALLBACKS.filter((name) => callbacks[name]);
  const counts = { pending: 0, completed: 0, deleted: 0, failed: 0, cancelled: 0, forgotten: 0 };
  const batch: Batch = {
    ...plan,
    ...counts,
    createdAt: gates.now,
    received: 0,
    duplicates: 0,
    isOpen: true,
    owed,
    format: 2,
  };
  // The callbacks have gates of their own, so that their payloads are not written again with every member.
  for (const name of owed) gates.write(`${batchGate(plan.id)}/${name}`, callbacks[name]);
  saveBatch(gates, batch);
  return batch;
}

/** Called for each member as it is stored, or is dropped as a duplicate. */
export function countMember(gates: JobsView, id: string, isDuplicate: boolean): void {
  const batch = gates.read<Batch>(batchGate(id));
  if (!batch) return;
  batch[isDuplicate ? 'duplicates' : 'pending']++;
  gates.write(batchGate(id), batch);
}

export function changeBatch(gates: JobsView, id: string, change: (batch: Batch) => void): void {
  const batch = gates.read<Batch>(batchGate(id));
  if (!batch) return;
  const wasFinished = batch.finishedAt !== undefined;
  change(batch);
  if (!batch.isOpen && hasFailures(batch)) queueOnce(gates, batch, 'onFailure');
  const isFinished = !batch.isOpen && batch.pending === 0;
  batch.finishedAt = isFinished ? (batch.finishedAt ?? gates.now) : undefined;
  if (isFinished && outcomeOf(batch) === 'completed') queueOnce(gates, batch, 'onSuccess');
  if (isFinished) queueOnce(gates, batch, 'onFinish');

  // A failed member may still be replayed, and then the batch can succeed after all.
  if (isFinished && batch.failed === 0)
    for (const name of batch.owed.splice(0)) gates.remove(`${batchGate(id)}/${name}`);
  saveBatch(gates, batch);
  if (batch.chain && (isFinished || wasFinished))
    gates.linkMoved(batch.chain, isFinished ? outcomeOf(batch) : 'pending');
}

/** Pins the members for as long as they are needed. The batch outlasts its pin, so its id stays known. */
export function saveBatch(gates: JobsView, batch: Batch): void {
  const { id } = batch;
  const isNeeded = needsMembers(batch);
  const isChanging = isNeeded !== (batch.isPinned ?? false);
  if (isChanging) (isNeeded ? pin : unpin)(gates, batchLabel(id));
  batch.isPinned = isNeeded;
  const expiresAt = !isNeeded && batch.failed === 0 ? gates.now + batch.keepFor : undefined;
  gates.write(batchGate(id), batch, expiresAt);
  if (isChanging || expiresAt !== undefined) gates.write(indexGate(BATCH_INDEX, batch), id, expiresAt);
}

export function needsMembers(batch: Batch): boolean {
  if (batch.finishedAt === undefined || batch.followers?.length) return true;
  // A failed job may stay for years, so it keeps the other members only if its replay can lead to onSuccess.
  return batch.owed.includes('onSuccess') && outcomeOf({ ...batch, failed: 0 }) === 'completed';
}

/** Keeps the members from being pruned until `releaseMembers` is called for the same follower. */
export function keepMembers(gates: JobsView, id: string, follower: string): void {
  const batch = gates.read<Batch>(batchGate(id));
  if (!batch || batch.followers?.includes(follower)) return;
  batch.followers = [...(batch.followers ?? []), follower];
  saveBatch(gates, batch);
}

export function releaseMembers(gates: JobsView, id: string, follower: string): void {
  const batch = gates.read<Batch>(batchGate(id));
  if (!batch?.followers?.includes(follower)) return;
  batch.followers = batch.followers.filter((each) => each !== follower);
  saveBatch(gates, batch);
}

/** Queues a job that gets the batch, if there is one, as its `job.batch`. */
export function addFollower(
  gates: JobsView,
  id: string | undefined,
  job: Outgoing,
  fields: Partial<Outgoing['envelope']>,
): ReturnType<JobsView['add']> {
  const added = gates.add({ ...job, envelope: { ...job.envelope, ...fields, callbackOf: id } });
  if (id !== undefined && !added.duplicate) keepMembers(gates, id, added.id);
  return added;
}

export function memberMoved(
  gates: JobsView,
  id: string,
  member: string,
  from: EndState | 'pending',
  to: EndState | 'pending',
): void {
  changeBatch(gates, id, (batch) => {
    // A failed job that was exported, forgotten and imported again is no longer counted.
    if (batch[from] === 0) return;
    batch[from]--;
    batch[to]++;
    if (to === 'failed' && !batch.allowFailures) batch.stoppedBy ??= 'failure';
    if (from === 'failed') removeFailed(gates, batchGate(id), member);
    if (to === 'failed') noteFailedMember(gates, batch, member);
  });
}

/** Only a batch that may have to tell an `onFailure` of it pays for that. */
export function noteFailedMember(gates: JobsView, batch: Batch, member: string): void {
  if (batch.chain || batch.owed.includes('onFailure')) addFailed(gates, batchGate(batch.id), member);
}

/** That of the first member to fail, of those that are failed now. */
export function failureOfBatch(gates: JobsView, id: string): Failure | undefined {
  const member = firstFailed(gates, batchGate(id));
  return member === undefined ? undefined : gates.failureOf(member);
}

export function outcomeOf(batch: Batch): 'completed' | 'failed' | 'cancelled' {
  if (batch.failed > 0) return 'failed';
  return batch.forgotten + batch.cancelled > 0 || batch.stoppedBy === 'cancel' ? 'cancelled' : 'completed';
}

/** A replay is an operator's own word, so only a cancel of the batch stops it. */
export function stopsMember(batch: Batch | undefined, isReplay: boolean): boolean {
  return batch?.stoppedBy === 'cancel' || (batch?.stoppedBy === 'failure' && !isReplay);
}

function hasFailures(batch: Batch): boolean {
  return batch.failed + batch.forgotten > 0;
}

function queueOnce(gates: JobsView, batch: Batch, name: CallbackName): void {
  if (!batch.owed.includes(name)) return;
  batch.owed = batch.owed.filter((each) => each !== name);
  const gate = `${batchGate(batch.id)}/${name}`;
  const callback = gates.read<Outgoing>(gate);
  gates.remove(gate);
  const failedPart = name === 'onFailure' ? failureOfBatch(gates, batch.id) : undefined;
  if (callback) addFollower(gates, batch.id, callback, { failedPart });
}

export function memberOf(id: string, job: Outgoing, previousBatch?: string): Outgoing {
  const fields = previousBatch === undefined ? { batch: id } : { batch: id, previousBatch };
  return { ...job, envelope: withFields(job.envelope, fields) };
}
