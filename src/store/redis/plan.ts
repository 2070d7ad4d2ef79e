import { bytesOf, goSameWay, inSameList } from '../alike.js';
import {
  type Commit,
  type GateWrite,
  type Move,
  type NewJob,
  type Placement,
  positionOf,
  type StoredState,
  type Wake,
} from '../store.js';
import { queuesToWake } from '../watchers.js';
import { fenceOf, needsPlace, placeOf, recordOf } from './records.js';

// Work costs several times more in Lua, and there it holds up every other client. So a commit is sorted here
// into groups of jobs that go the same way, and the script spends a few commands on a group, not on a job.

/** A message that wakes every watcher. Any other is a list of queues. */
export const ALL_QUEUES = '*';

interface List {
  state: StoredState;
  queue: string;
  holder: string;
  /** What the group weighs there. */
  bytes: number;
}

interface Destination extends List {
  /** Numbers are text, because Lua would have to print each one. */
  positions: string[];
  /** Only for a lot. */
  ranks?: string[];
}

interface MoveGroup {
  fence: string;
  handles: string[];
  from: List;
  to: Destination;
}

interface InsertGroup {
  ids: string[];
  placed: boolean;
  to: Destination;
  /** Each label's jobs, counted from 1. */
  labels: Record<string, number[]>;
}

/** Lists of keys, each beside the list of its values. */
interface GateGroups {
  checked: string[];
  expected: string[];
  written: string[];
  versions: string[];
  /** Those of the written gates that are new, that expire, and that may have expired before and now do not. */
  added: string[];
  expiring: string[];
  expiries: string[];
  lasting: string[];
  removed: string[];
}

/** The input of the commit script. What is empty is left out. */
export interface Plan {
  gates?: GateGroups;
  moves?: MoveGroup[];
  newBodies?: string[];
  inserts?: InsertGroup[];
  wakes?: readonly Wake[];
  announce?: string;
}

/** Adds the states, places, bodies and records to `texts`, in the order in which the script takes them. */
export function planOf(commit: Commit, texts: string[]): Plan {
  const plan: Plan = {};
  if (commit.gates.length > 0) plan.gates = gateGroups(commit.gates, texts);
  if (commit.moves.length > 0) plan.moves = moveGroups(commit.moves, texts);
  for (const { job, body, state } of commit.moves) {
    if (body === undefined || state === 'forgotten') continue;
    (plan.newBodies ??= []).push(job.handle as string);
    texts.push(body);
  }
  if (commit.inserts.length > 0) plan.inserts = runsOf(commit.inserts).map((run) => insertGroup(run, texts));
  if (commit.wakes.length > 0) plan.wakes = commit.wakes;

  const queues = queuesToWake(commit);
  if (queues === 'all') plan.announce = ALL_QUEUES;
  else if (queues.size > 0) plan.announce = [...queues].join(' ');
  return plan;
}

function gateGroups(gates: readonly GateWrite[], texts: string[]): GateGroups {
  // biome-ignore format: the keys, then their values
  const groups: GateGroups = {
    checked: [], written: [], added: [], expiring: [], lasting: [], removed: [],
    expected: [], versions: [], expiries: [],
  };
  for (const { key, expected, next } of gates) {
    groups.checked.push(key);
    groups.expected.push(expected);
    if (next === 'remove') groups.removed.push(key);
    if (typeof next !== 'object') continue;
    groups.written.push(key);
    groups.versions.push(next.version);
    texts.push(next.state);
    if (expected === '') groups.added.push(key);
    if (next.expiresAt !== null) {
      groups.expiring.push(key);
      groups.expiries.push(String(next.expiresAt));
    } else if (expected !== '') groups.lasting.push(key);
  }
  return groups;
}

function moveGroups(moves: readonly Move[], texts: string[]): MoveGroup[] {
  const groups = new Map<string, Move[]>();
  let group: Move[] = [];
  for (const move of moves) {
    if (!group[0] || !goSameWay(group[0], move)) {
      const { job } = move;
      const way = [job.revision, job.state, job.queue, job.holder, move.state, move.queue, move.holder].join(
        ' ',
      );
      group = groups.get(way) ?? [];
      groups.set(way, group);
    }
    group.push(move);
  }
  return Array.from(groups.values(), (each) => moveGroup(each, texts));
}

function moveGroup(moves: Move[], texts: string[]): MoveGroup {
  const first = moves[0]!;
  const { state, queue, holder, revision } = first.job;
  const from = { state, queue, holder, bytes: 0 };
  const to = destinationOf(first);
  const nextFence = fenceOf(revision + 1, first);
  const handles = moves.map((move) => {
    const bytes = bytesOf(move, move.body ?? move.job.body);
    from.bytes += bytesOf(move.job, move.job.body);
    if (to.state !== 'forgotten') {
      addTo(to, move, bytes);
      texts.push(placeOf(nextFence, move, bytes));
    }
    return move.job.handle as string;
  });
  return { fence: fenceOf(revision, first.job), handles, from, to };
}

/** Only neighbours share a group, because handles are given out in order. */
function runsOf(jobs: readonly NewJob[]): NewJob[][] {
  const runs: NewJob[][] = [];
  let run: NewJob[] = [];
  for (const job of jobs) {
    if (run[0] && inSameList(run[0], job)) run.push(job);
    else runs.push((run = [job]));
  }
  return runs;
}

function insertGroup(jobs: NewJob[], texts: string[]): InsertGroup {
  const to = destinationOf(jobs[0]!);
  const placed = jobs.some(needsPlace);
  const labels = Object.create(null) as InsertGroup['labels'];
  for (const job of jobs) texts.push(recordOf(job));
  const ids = jobs.map((job, index) => {
    const bytes = bytesOf(job, job.body);
    addTo(to, job, bytes);
    if (placed) texts.push(placeOf(fenceOf(0, job), job, bytes));
    for (const label of job.labels) (labels[label] ??= []).push(index + 1);
    return job.id;
  });
  return { ids, placed, to, labels };
}

function destinationOf({ state, queue, holder }: Placement): Destination {
  return { state, queue, holder, bytes: 0, positions: [] };
}

function addTo(to: Destination, job: Placement, bytes: number): void {
  to.bytes += bytes;
  to.positions.push(String(positionOf(job)));
  if (to.state === 'parked') (to.ranks ??= []).push(String(job.rank));
}
