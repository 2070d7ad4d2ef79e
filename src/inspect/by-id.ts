import { DoggedError } from '../errors.js';
import { jobId } from '../job/options.js';
import type { JobRecord } from '../job/record.js';
import type { QueueCore } from '../queue/core.js';
import { Batches, type BatchInfo } from './batches.js';
import { type ChainInfo, Chains } from './chains.js';
import { recordOf } from './job-info.js';

// An id that a person gives may be what `dispatch`, `chain` or `batch` returned.

export type Composition = { chain: ChainInfo } | { batch: BatchInfo };

export async function findById(
  core: QueueCore,
  id: string,
): Promise<{ job: JobRecord } | Composition | undefined> {
  const job = await recordOf(core, jobId(id, 'The id'));
  return job ? { job } : compositionWithId(core, id);
}

export async function compositionWithId(core: QueueCore, id: string): Promise<Composition | undefined> {
  const [chain, batch] = await Promise.all([new Chains(core).get(id), new Batches(core).get(id)]);
  return chain ? { chain } : batch && { batch };
}

export function unknownId(core: QueueCore, id: string): DoggedError {
  return new DoggedError(
    'job_not_found',
    `There is no job, chain or batch with the id ${JSON.stringify(id)}. Check the id: one that ended long ago may have been pruned.` +
      (core.config.sqs ? ' It may also still be in SQS.' : ''),
  );
}
