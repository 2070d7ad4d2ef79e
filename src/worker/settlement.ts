import { inCleanContext } from '../async-context.js';
import { admit, waitForDeploy } from '../job/admit.js';
import { DEFAULT_BACKOFF } from '../job/backoff.js';
import { decide } from '../job/decide.js';
import type { Outgoing } from '../job/outgoing.js';
import { failureOf, type JobRecord, payloadTextOf } from '../job/record.js';
import type { Rules } from '../job/rules.js';
import { storeError } from '../job/stored-error.js';
import { fail, type Transition } from '../job/transition.js';
import type { QueueCore } from '../queue/core.js';
import { followUp } from '../queue/outgoing.js';
import { hookNameOf, type KnownJob } from '../queue/registry.js';
import type { Settlement } from '../queue/steps.js';
import type { Attempt, Conclusion } from './attempt.js';
import { withFields } from '../job/with-fields.js';

/** What becomes of a claimed job that may not run, or nothing if it may. */
export function refusalOf(
  core: QueueCore,
  job: JobRecord,
  known: KnownJob | undefined,
  rules: Rules | undefined,
): Settlement | undefined {
  let transition: Transition | undefined;
  try {
    const ask = (): Transition | undefined => admit(job, rules, core.now());
    // Only for a recorded attempt are the job's own functions called.
    transition = job.ledger.undecided ? inCleanContext(ask) : ask();
  } catch (error) {
    transition = admit(job, withoutFunctions(core, job, rules as Rules, error), core.now());
  }
  if (!transition && !core.config.codec.hasKeyFor(payloadTextOf(job.stored)))
    transition = waitForDeploy(job, core.now());
  return transition && withHook(job, known, transition, undefined);
}

export function settlementOf(
  { job: saved, known, rules, host, unsaved }: Attempt,
  conclusion: Conclusion,
): Settlement {
  const job = unsaved ? { ...saved, ledger: withFields(saved.ledger, unsaved) } : saved;
  const { attempt, result } = conclusion;
  let transition: Transition;
  if (conclusion.hasStarted) {
    try {
      transition = decide(job, rules, conclusion);
    } catch (error) {
      transition = decide(job, withoutFunctions(host.core, job, rules, error), conclusion);
    }
  } else {
    transition = fail(job, 'invalid_payload', job.ledger, attempt.endedAt, attempt.error);
  }
  if (result !== undefined) transition.ledger.result = result;
  return withHook(job, known, transition, conclusion.followUps);
}

/** Adds the job's `failed` hook to a failure, so that both are stored or neither is. */
export function withHook(
  job: JobRecord,
  known: KnownJob | undefined,
  transition: Transition,
  followUps: readonly Outgoing[] | undefined,
): Settlement {
  // A worker that does not know a job cannot know that it has no hook.
  const mayHaveHook = !job.envelope.failure && (!known || known.blueprint.failed);
  if (transition.state !== 'failed' || !mayHaveHook) return { job, transition, followUps };

  const { name, priority, operationKey } = job.envelope;
  const envelope = {
    name: hookNameOf(name),
    priority,
    operationKey,
    failure: failureOf(job.stored.id, transition.ledger),
  };
  const hook = followUp(job.stored.queue, envelope, payloadTextOf(job.stored));
  return { job, transition, followUps: [...(followUps ?? []), hook] };
}

function withoutFunctions(
  core: QueueCore,
  { stored, envelope }: JobRecord,
  rules: Rules,
  error: unknown,
): Rules {
  core.log.error(
    { id: stored.id, name: envelope.name, error: storeError(error) },
    "The job's backoff or failWhen function threw, so it is retried with the default backoff.",
  );
  return {
    ...rules,
    failWhen: null,
    backoff: typeof rules.backoff === 'function' ? DEFAULT_BACKOFF : rules.backoff,
  };
}
