const lastTurns = new WeakMap<object, Promise<unknown>>();

/** Runs `work` once all earlier work on the same thing has ended, well or badly. */
export function inTurn<T>(thing: object, work: () => Promise<T>): Promise<T> {
  const turn = lastTurns.get(thing)?.then(work, work) ?? work();
  lastTurns.set(thing, turn);
  return turn;
}
