import type { Commit } from './store.js';

interface Watcher {
  queues: ReadonlySet<string>;
  wake: () => void;
}

/** The watchers of one store. It listens for other processes only while it has one. */
export class Watchers {
  readonly #watchers = new Set<Watcher>();
  readonly #listen: () => () => void;
  #stopListening: (() => void) | undefined;

  /** `listen` starts listening, and gives the function that stops it. */
  constructor(listen: () => () => void) {
    this.#listen = listen;
  }

  add(queues: readonly string[], wake: () => void): () => void {
    const watcher = { queues: new Set(queues), wake };
    this.#watchers.add(watcher);
    this.#stopListening ??= this.#listen();
    return () => {
      this.#watchers.delete(watcher);
      if (this.#watchers.size === 0) this.close();
    };
  }

  wake(queues: ReadonlySet<string> | 'all' = 'all'): void {
    for (const watcher of this.#watchers) {
      if (queues === 'all' || watchesAny(watcher, queues)) watcher.wake();
    }
  }

  close(): void {
    this.#watchers.clear();
    this.#stopListening?.();
    this.#stopListening = undefined;
  }
}

function watchesAny(watcher: Watcher, queues: ReadonlySet<string>): boolean {
  for (const queue of queues) if (watcher.queues.has(queue)) return true;
  return false;
}

/** The queues whose watchers should hear of a commit. A lot can hold jobs of any queue. */
export function queuesToWake(commit: Commit): ReadonlySet<string> | 'all' {
  if (commit.wakeWatchers || commit.wakes.length > 0) return 'all';
  const queues = new Set<string>();
  for (const placements of [commit.inserts, commit.moves]) {
    for (const { state, queue } of placements) {
      if (state === 'waiting' || state === 'scheduled') queues.add(queue);
    }
  }
  return queues;
}
