import type { JobRecord } from '../../job/record.js';
import type { RepeatedDelivery } from '../../sqs/deliveries.js';
import type { TimelineEntry, Verdict } from './explanation.js';
import { times } from '../words.js';

export function deliveryVerdicts(
  { envelope }: JobRecord,
  repeats: readonly RepeatedDelivery[],
  of: string,
): Verdict[] {
  if (repeats.length === 0) return [];
  const wasSentAgain = repeats.some(({ transportId }) => transportId !== envelope.transportId);
  const text =
    `The message${of} was delivered ${times(repeats.length + 1)} by SQS` +
    `${wasSentAgain ? ', as it was sent again after a lost reply or by a second dispatch with the same id' : ''}. ` +
    'The store knew the id, so no repeat was run.';
  return [{ about: 'delivered_twice', text, advice: 'SQS delivers at least once, and nothing needs doing.' }];
}

export function deliveryEntries(
  { stored: { id } }: JobRecord,
  repeats: readonly RepeatedDelivery[],
): TimelineEntry[] {
  return repeats.map(({ at, transportId }) => ({
    at: new Date(at),
    event: 'delivered',
    id,
    text: `delivered again by SQS (message ${transportId}), and dropped`,
  }));
}
