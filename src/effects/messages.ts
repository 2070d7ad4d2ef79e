import { DoggedError } from '../errors.js';
import type { EffectRecord, Policy } from '../gates/effect.js';
import { formatDuration } from '../job/duration.js';

export function usedTwice(subject: string): DoggedError {
  return new DoggedError(
    'invalid_option',
    `${subject} is used twice in one attempt, and the second use would be skipped. ` +
      'Give each piece of work a name or a key of its own.',
  );
}

export function doneByAnotherJob(subject: string, jobName: string): DoggedError {
  return new DoggedError(
    'invalid_option',
    `${subject} is on record for this operation under the job ${JSON.stringify(jobName)}. If it is other work, ` +
      'give it another name. Jobs that share work each give it the same key.',
  );
}

export function uncertain(
  subject: string,
  { done, lastStart }: EffectRecord,
  { repeatWithin }: Policy,
  idempotencyKey: string,
): DoggedError {
  const call = `A call with the key ${idempotencyKey} began at ${new Date(lastStart.at).toISOString()}`;
  const tooLate = repeatWithin ? `, and it may be repeated only within ${formatDuration(repeatWithin)}` : '';
  return new DoggedError(
    'uncertain_effect',
    done
      ? `${subject} has happened, but its result could not be stored. ${call}. ` +
          'Make run give plain data, and run "dogged retry" with --effect happened and --effect-result.'
      : `${subject} may or may not have happened. ${call} and left no result${tooLate}. ` +
          'Ask the provider, and run "dogged retry" with --effect happened or --effect not-happened.',
  );
}
