import { inspect } from 'node:util';
import { type EffectInfo, effectsOf } from '../../effects/records.js';
import { infoOf, type JobInfo, recordOf } from '../../inspect/job-info.js';
import type { Explanation } from '../../inspect/why/explanation.js';
import { show } from '../../job/checks.js';
import { isEncrypted } from '../../job/codec.js';
import { decodeValue } from '../../job/encoding.js';
import { payloadTextOf } from '../../job/record.js';
import type { Reading } from '../readings.js';
import { Refusal } from '../refusal.js';
import type { Site } from '../site.js';
import { idIn, type Query } from './query.js';

const LONGEST_SHOWN = 100_000;

/** A payload, a result or a progress report. */
export type Shown = { text: string; isCut: boolean } | 'encrypted';

export interface JobDetail {
  job: Omit<JobInfo, 'payload' | 'result' | 'progress'>;
  payload: Shown | undefined;
  result: Shown | undefined;
  progress: Shown | undefined;
  effects: EffectInfo[];
  why: Reading<Explanation>;
}

export async function jobDetail(site: Site, query: Query): Promise<JobDetail> {
  const id = idIn(query);
  const record = await recordOf(site.core, id);
  if (!record) throw new Refusal(404, `There is no job ${show(id)}. It may have been forgotten, or pruned.`);
  // These three have been decrypted, so they stay here.
  const { payload, result, progress, ...job } = infoOf(site.core, record);
  return {
    job,
    payload: shown(payloadTextOf(record.stored)),
    result: shown(record.ledger.result),
    progress: shown(record.ledger.progress),
    effects: await effectsOf(await site.core.store(), record),
    why: await site.readings.get(`why ${job.state} ${record.stored.revision} ${id}`, () =>
      site.queue.why(id),
    ),
  };
}

/** It has no key, and so cannot give away what is encrypted. */
function shown(stored: string | undefined): Shown | undefined {
  if (!stored) return undefined;
  if (isEncrypted(stored)) return 'encrypted';
  const text = laidOut(stored);
  return { text: text.slice(0, LONGEST_SHOWN), isCut: text.length > LONGEST_SHOWN };
}

function laidOut(stored: string): string {
  if (stored.length > LONGEST_SHOWN) return stored;
  try {
    const value = decodeValue(stored);
    if (!stored.startsWith('~')) return JSON.stringify(value, null, 2);
    return inspect(value, { depth: 12, maxArrayLength: 1000, maxStringLength: null });
  } catch {
    // Whoever must mend a damaged value needs to see it.
    return stored;
  }
}
