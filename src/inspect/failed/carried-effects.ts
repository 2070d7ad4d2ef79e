import { recordsOf } from '../../effects/records.js';
import type { EffectRecord } from '../../gates/effect.js';
import { noteUse } from '../../gates/effect-use.js';
import type { GateView } from '../../gates/view.js';
import type { JobRecord } from '../../job/record.js';
import { operationLabel } from '../../queue/labels.js';
import type { Store } from '../../store/store.js';

// A job's effect records are exported with it. Without them, a replay in another store would do again what is done.

export interface CarriedEffect {
  gate: string;
  /** Where the record stands, if operations share it. */
  sharedGate?: string | undefined;
  record: EffectRecord;
}

export async function hasEffects(store: Store): Promise<boolean> {
  return (await store.scanGates('effect/', 1)).length > 0;
}

export async function effectsToCarry(store: Store, job: JobRecord): Promise<CarriedEffect[]> {
  const effects: CarriedEffect[] = [];
  for await (const { gate, sharedGate, record: stored } of recordsOf(store, job)) {
    const { usedAt, links, ...record } = stored;
    effects.push({ gate, sharedGate, record });
  }
  return effects;
}

/** A record that this store has already stays, unless it would let an effect that may have happened run. */
export function restoreEffect(
  gates: GateView,
  id: string,
  operationKey: string | undefined,
  { gate, sharedGate = gate, record }: CarriedEffect,
): void {
  const own = gates.read<EffectRecord>(sharedGate);
  if (!own?.done && !own?.doubt && !own?.hold) gates.write(sharedGate, { ...own, ...record });
  noteUse(
    gates,
    gate,
    sharedGate,
    operationKey === undefined ? { id } : { label: operationLabel(operationKey) },
  );
}
