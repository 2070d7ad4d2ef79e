import { type GateView, keyFor } from './view.js';

// The failed members of a batch, in the order in which they failed. Any of them may be replayed or forgotten, and
// there may be thousands, so they are a doubly linked list with a gate for each: a change writes three gates at most.

/** No job has this id. Its entry stands before the first member and after the last. */
const ENDS = '';

interface Entry {
  previous: string;
  next: string;
}

/** `list` is the batch's gate. */
export function addFailed(gates: GateView, list: string, id: string): void {
  const previous = gates.read<Entry>(entryGate(list, ENDS))?.previous ?? ENDS;
  if (gates.read(entryGate(list, id))) return;
  join(gates, list, previous, id);
  join(gates, list, id, ENDS);
}

export function removeFailed(gates: GateView, list: string, id: string): void {
  const entry = gates.read<Entry>(entryGate(list, id));
  if (!entry) return;
  gates.remove(entryGate(list, id));
  if (entry.previous === ENDS && entry.next === ENDS) gates.remove(entryGate(list, ENDS));
  else join(gates, list, entry.previous, entry.next);
}

export function firstFailed(gates: GateView, list: string): string | undefined {
  return gates.read<Entry>(entryGate(list, ENDS))?.next;
}

function join(gates: GateView, list: string, previous: string, next: string): void {
  const change = (id: string, side: Partial<Entry>): void => {
    const key = entryGate(list, id);
    gates.write(key, { previous: ENDS, next: ENDS, ...gates.read<Entry>(key), ...side });
  };
  change(previous, { next });
  change(next, { previous });
}

function entryGate(list: string, id: string): string {
  return keyFor(`${list}/failed`, id);
}
