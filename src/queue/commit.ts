import { randomUUID } from 'node:crypto';
import { isUnavailable, messageOf, StoreUnavailableError } from '../errors.js';
import { runScript } from '../store/script.js';
import type { Commit, CommitResult, Store } from '../store/store.js';
import { type CommitOptions, commitSteps } from './commit-steps.js';
import { changesNothing, type Step } from './draft.js';
import { throughOutage } from './patience.js';
import { storeWriter } from './store-writer.js';

/** How long a write is tried again. The last try may itself wait as long for an answer. */
export const PATIENCE_MS = 10_000;
/** How long the store must be able to tell a repeat from a first try. */
export const REPEAT_WINDOW_MS = 60_000;

/** A commit that is still in flight. */
export interface Earlier {
  /** One of its jobs, whose id nobody else can have stored. */
  id: string;
  stored: Promise<unknown>;
}

/** Commits steps for anyone but a worker, once, even if a reply is lost on the way. */
export async function commitAll<T>(
  store: Store,
  steps: readonly Step<T>[],
  options?: CommitOptions,
  behind?: Earlier,
): Promise<T[]> {
  let giveUpAt: number | undefined;
  let isInDoubt = false;
  const startedAt = performance.now();
  const patiently = <Answer>(call: () => Promise<Answer>): Promise<Answer> =>
    throughOutage(call, () => {
      giveUpAt ??= startedAt + PATIENCE_MS;
      return performance.now() < giveUpAt;
    });

  function noteDoubt(error: unknown): false {
    if (isUnavailable(error) && error.mayHaveBeenStored) isInDoubt = true;
    return false;
  }

  async function commitOnce(changes: Commit): Promise<CommitResult> {
    if (changesNothing(changes)) return 'applied';
    const commit = changes.inserts.length > 0 ? changes : withReceipt(changes, store.now());
    if (behind) {
      const { id, stored } = behind;
      behind = undefined;
      if (await store.commitBehind?.(commit, id).catch(noteDoubt)) return 'applied';
      await stored;
    }
    const result = await patiently(() =>
      store.commit(commit).catch((error: unknown) => {
        noteDoubt(error);
        throw error;
      }),
    );
    // The conflict may be with this very commit, applied by the try whose reply was lost.
    if (result !== 'applied' && isInDoubt && (await patiently(() => wasApplied(store, commit))))
      return 'applied';
    isInDoubt = false;
    return result;
  }

  try {
    return await runScript(commitSteps(steps, storeWriter(store, patiently, commitOnce), store, options));
  } catch (error) {
    // A refusal of the repeat says nothing of the try whose reply was lost.
    if (!isUnavailable(error) && !isInDoubt) throw error;
    throw new StoreUnavailableError(messageOf(error), isInDoubt, { cause: error });
  }
}

export async function commitOne<T>(store: Store, step: Step<T>, options?: CommitOptions): Promise<T> {
  return (await commitAll(store, [step], options))[0] as T;
}

// New jobs show that their commit was applied. A commit without any leaves a gate to show it.
function withReceipt(commit: Commit, now: number): Commit {
  const next = { version: '1', state: '1', expiresAt: now + REPEAT_WINDOW_MS };
  return { ...commit, gates: [{ key: `receipt/${randomUUID()}`, expected: '', next }, ...commit.gates] };
}

async function wasApplied(store: Store, { inserts, gates }: Commit): Promise<boolean> {
  if (inserts.length === 0) return (await store.gates(gates.slice(0, 1).map((gate) => gate.key))).length > 0;
  const bodies = new Map(inserts.map((job) => [job.id, job.body]));
  const found = await store.get([...bodies.keys()]);
  const own = found.filter((job) => job.state === 'forgotten' || job.body === bodies.get(job.id));
  return own.length === inserts.length;
}
