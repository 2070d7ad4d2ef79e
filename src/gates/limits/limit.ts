import type { Outcome } from '../../job/ledger.js';
import { noteTimeAhead } from '../clock.js';
import type { GateView } from '../view.js';
import { breaker } from './breaker.js';
import { concurrency } from './concurrency.js';
import type { Hold, LimitKind, LimitKindName, Ticket } from './kind.js';
import { rate } from './rate.js';

export const LIMIT_PREFIX = 'limit/';
export const KINDS = { concurrency, rate, breaker } as Record<LimitKindName, LimitKind<unknown, unknown>>;

/** The others follow as these come in, so that no single write wakes a whole backlog. */
const MOST_CALLED = 500;

/**
 * `parked`: in the lot. `called`: woken, or scheduled for when time makes room, and expected back.
 * `away`: called, and then held up by a later limit.
 */
export type Standing = 'parked' | 'called' | 'away';

/** The jobs of one queue that wait for a limit. Each queue has its own, so a paused one holds up no other. */
export interface Line extends Record<Standing, number> {
  queue: string;
  /** The limits that each of its jobs needs, or '' if they differ. */
  needs: string;
}

export interface LimitState extends Omit<Ticket, 'gate'> {
  usage: unknown;
  lines: Line[];
}

/** One limit's gate, within one step. Nothing is written until `save`. */
export class Limit {
  readonly gate: string;
  readonly #gates: GateView;
  readonly #state: LimitState;
  readonly #kind: LimitKind<unknown, unknown>;
  #isChanged = false;

  private constructor(gates: GateView, gate: string, state: LimitState) {
    this.gate = gate;
    this.#gates = gates;
    this.#state = state;
    this.#kind = KINDS[state.kind];
    const aheadAt = this.#kind.setBack?.(state.usage, state.rule, gates.now);
    if (aheadAt === undefined) return;
    this.#isChanged = true;
    noteTimeAhead(gates, aheadAt);
  }

  /** The ticket's rule replaces the stored one, so a changed limit reaches jobs that are waiting. */
  static for(gates: GateView, { gate, kind, rule, name, key }: Ticket): Limit {
    const stored = gates.read<LimitState>(gate);
    return new Limit(gates, gate, {
      kind,
      rule,
      name,
      key,
      usage: stored?.usage ?? KINDS[kind].unused(),
      lines: stored?.lines ?? [],
    });
  }

  static stored(gates: GateView, gate: string): Limit | undefined {
    const state = gates.read<LimitState>(gate);
    return state && new Limit(gates, gate, state);
  }

  get room(): number {
    return this.#kind.room(this.#state.usage, this.#state.rule, this.#gates.now);
  }

  get opensAt(): number | undefined {
    return this.#kind.opensAt(this.#state.usage, this.#state.rule, this.#gates.now);
  }

  take(): Hold {
    const noted = this.#kind.take(this.#state.usage, this.#state.rule, this.#gates.now);
    if (noted) this.#isChanged = true;
    const { kind, rule, name, key } = this.#state;
    return { gate: this.gate, kind, rule, name, key, ...noted };
  }

  giveBack(hold: Hold, outcome: Outcome | undefined): void {
    this.#kind.giveBack(this.#state.usage, this.#state.rule, hold, outcome, this.#gates.now);
    this.#isChanged = true;
  }

  lotOf(queue: string): string {
    return `${this.gate}/${queue}`;
  }

  lineOf(queue: string): Line | undefined {
    return this.#state.lines.find((line) => line.queue === queue);
  }

  join(queue: string, standing: Standing, needs: string): void {
    let line = this.lineOf(queue);
    if (!line) this.#state.lines.push((line = { queue, needs, parked: 0, called: 0, away: 0 }));
    if (line.needs !== needs) line.needs = '';
    line[standing]++;
    this.#isChanged = true;
  }

  leave(queue: string, standing: Standing): void {
    const line = this.lineOf(queue);
    // A wake takes the first jobs of the lot as the whole commit leaves it, so one job may count as another.
    const counted = [standing, 'called', 'parked'].find((each) => line?.[each as Standing]) as
      | Standing
      | undefined;
    if (line && counted) line[counted]--;
    this.#isChanged = true;
  }

  /** Calls as many jobs as there is room for, and writes the gate. */
  save(): void {
    const state = this.#state;
    if (state.lines.length > 0) this.#callNext();
    if (!this.#isChanged) return;
    state.lines = state.lines.filter(({ parked, called, away }) => parked + called + away > 0);
    const forgettableAt =
      state.lines.length > 0 ? undefined : this.#kind.forgettableAt(state.usage, state.rule);
    if (forgettableAt !== undefined && forgettableAt <= this.#gates.now) this.#gates.remove(this.gate);
    else this.#gates.write(this.gate, state, forgettableAt);
  }

  #callNext(): void {
    // Where time makes room, one job is always called: it is scheduled for that time, and calls the others.
    const wanted = Math.min(this.room || (this.opensAt === undefined ? 0 : 1), MOST_CALLED);
    for (const line of this.#state.lines) {
      // What holds up the jobs that are away would hold up the parked ones too, if all need the same.
      const count = Math.min(line.parked, wanted - line.called - (line.needs === '' ? 0 : line.away));
      if (count <= 0) continue;
      line.parked -= count;
      line.called += count;
      this.#gates.wake(this.lotOf(line.queue), count);
      this.#isChanged = true;
    }
  }
}
