import { addedAlike, bytesOf, endedAlike } from '../alike.js';
import type { Commit, Exchange } from '../store.js';
import { VALUES_A_COMMAND } from './lua/script.js';
import { fenceOf, placeOf, recordOf } from './records.js';

// Tells the commonest writes from the rest, for the short scripts that do nothing else.

interface PlainCall {
  /** Words, with one space between them. */
  input: string;
  texts: string[];
}

/** The input of the dispatch script, if the commit only adds plain jobs at one rank of one queue. */
export function plainDispatch(
  { gates, moves, inserts, wakes, wakeWatchers }: Commit,
  behindId = '',
): PlainCall | undefined {
  if (gates.length + moves.length + wakes.length > 0 || wakeWatchers) return undefined;
  const first = inserts.length <= VALUES_A_COMMAND ? addedAlike(inserts) : undefined;
  return first && { input: `${first.queue} ${first.rank} ${behindId}`, texts: inserts.map(recordOf) };
}

/** The same for the plain exchange script, if it only ends jobs of one queue in one way, and claims from one queue. */
export function plainExchange(exchange: Exchange): PlainCall | undefined {
  const { gates, moves, inserts, wakes, wants, worker, lane, number, guard } = exchange;
  if (gates.length + inserts.length + wakes.length > 0 || exchange.wakeWatchers) return undefined;
  const want = wants[0];
  const limit = want ? Math.min(want.limit, exchange.limit) : 0;
  if (wants.length > 1 || Math.max(moves.length, limit) > VALUES_A_COMMAND) return undefined;
  const claiming = `${worker} ${lane} ${number} ${guard.key} ${guard.expected} ${want && limit > 0 ? want.queue : ''} ${limit - 1} `;
  if (moves.length === 0) return { input: claiming, texts: [] };

  const first = endedAlike(moves);
  if (!first) return undefined;
  const { job, state, queue } = first;
  const nextFence = fenceOf(job.revision + 1, first);
  let weight = 0;
  let ended = '';
  const texts = moves.map((move) => {
    const bytes = bytesOf(move, move.job.body);
    weight += bytes;
    ended += ` ${move.job.handle} ${move.at}`;
    return placeOf(nextFence, move, bytes);
  });
  return { input: `${claiming}${fenceOf(job.revision, job)} ${state} ${queue} ${weight}${ended}`, texts };
}
