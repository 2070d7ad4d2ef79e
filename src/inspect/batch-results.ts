import { DoggedError } from '../errors.js';
import { type Batch, batchGate, batchLabel } from '../gates/batch.js';
import type { MemberResult } from '../job/context.js';
import type { Blueprint } from '../job/definition.js';
import { type JobRecord, openRecord, payloadTextOf } from '../job/record.js';
import { validate } from '../job/schema.js';
import type { QueueCore } from '../queue/core.js';
import { CALLERS_ID_REMEMBERED_MS } from '../queue/outgoing.js';
import { statesOf } from './gates.js';
import { pagesLabelled } from './scan.js';

/** The completed members of one job, a page in memory at a time. It throws rather than end with some missing. */
export async function* resultsOf(
  core: QueueCore,
  subject: string,
  id: string,
  part: Blueprint,
): AsyncGenerator<MemberResult> {
  const store = await core.store();
  const { codec } = core.config;
  const [batch] = await statesOf<Batch>(store, [batchGate(id)]);
  if (!batch) throw pruned(`${subject}: the batch ${JSON.stringify(id)} has been pruned`);

  let found = 0;
  for await (const page of pagesLabelled(store, batchLabel(id), { ascending: true })) {
    for (const stored of page) {
      const member = stored.state === 'completed' ? openRecord(stored) : undefined;
      if (!member || isOfEarlierBatch(member, batch)) continue;
      found++;
      if (member.envelope.name !== part.name) continue;
      const given = codec.decode(payloadTextOf(stored));
      const payload = await validate(`${subject}: the payload of ${stored.id}`, part.schema, given);
      yield { id: stored.id, payload, result: codec.decode(member.ledger.result ?? '') };
    }
  }
  if (found >= batch.completed) return;
  const missing = `${batch.completed - found} of the ${batch.completed} completed members`;
  throw pruned(`${subject}: ${missing} of the batch ${JSON.stringify(id)} have been pruned`);
}

// An id can be used again a day after its batch has ended, when the history may still hold the members.
// The id of a batch in a chain is always new, and its members may have waited longer than that in SQS.
function isOfEarlierBatch({ envelope }: JobRecord, { chain, createdAt }: Batch): boolean {
  return !chain && envelope.dispatchedAt <= createdAt - CALLERS_ID_REMEMBERED_MS;
}

function pruned(problem: string): DoggedError {
  return new DoggedError('job_not_found', `${problem}, so the results are not whole. Run the batch again.`);
}
