import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../../errors.js';
import { act, type Data } from '../client.js';
import { Dialog } from '../parts/dialog.js';
import { Notice } from '../parts/states.js';

export type Effect = Data<'job'>['effects'][number];

/** What a person says of an effect, as fields of a request. */
export type Answer = { happened?: string; result?: string; overrule?: boolean };

interface AnswerFieldsProps {
  question: string;
  answer: Answer;
  onChange: (answer: Answer) => void;
  /** A result is one call's, so it is asked only for one job. */
  isOneJob: boolean;
  /** Someone has said that it happened. */
  mustOverrule?: boolean | undefined;
}

export function AnswerFields({
  question,
  answer,
  onChange,
  isOneJob,
  mustOverrule,
}: AnswerFieldsProps): VNode {
  return (
    <>
      <label class="whole">
        {question}
        <select
          value={answer.happened ?? ''}
          onInput={({ currentTarget }) => onChange({ happened: currentTarget.value })}
        >
          <option value="">I do not know</option>
          <option value="true">Yes: do not repeat it</option>
          <option value="false">No: run it again</option>
        </select>
      </label>
      {answer.happened === 'true' && isOneJob && (
        <label class="whole">
          Its result, as JSON
          <textarea
            class="mono"
            rows={3}
            spellcheck={false}
            placeholder={'{"id": "ch_1"}'}
            value={answer.result ?? ''}
            onInput={({ currentTarget }) => onChange({ ...answer, result: currentTarget.value })}
          />
        </label>
      )}
      {answer.happened === 'true' && (
        <p class="note whole">
          {isOneJob
            ? 'The handler gets this from job.effect. Without a result it gets undefined.'
            : "The handlers get undefined from job.effect. If they need a result, give it on each job's page."}
        </p>
      )}
      {answer.happened === 'false' && mustOverrule && (
        <label class="whole check">
          <input
            type="checkbox"
            checked={answer.overrule}
            onInput={({ currentTarget }) => onChange({ ...answer, overrule: currentTarget.checked })}
          />
          Overrule the earlier answer. If that was right, the effect will happen twice.
        </label>
      )}
    </>
  );
}

export function describeSettlement({ happened, hasResult }: NonNullable<Effect['settled']>): string {
  const fact = happened ? `happened, ${hasResult ? 'and gave its' : 'and gave no'} result` : 'did not happen';
  return `someone said that it ${fact}`;
}

interface SettleDialogProps {
  id: string;
  isFailed: boolean;
  effect: Effect;
  onClose: () => void;
}

export function SettleDialog({ id, isFailed, effect, onClose }: SettleDialogProps): VNode {
  const [answer, setAnswer] = useState<Answer>({});
  const [step, setStep] = useState<{ isSent?: boolean; isSaved?: boolean; error?: string }>({});
  const mustOverrule = effect.settled?.happened;
  const isAnswered =
    answer.happened === 'true' || (answer.happened === 'false' && (!mustOverrule || answer.overrule));

  function save(): void {
    setStep({ isSent: true });
    act('settle', { id, effect: effect.id, ...answer }).then(
      () => setStep({ isSent: true, isSaved: true }),
      (thrown: unknown) => setStep({ error: messageOf(thrown) }),
    );
  }
  return (
    <Dialog
      title={`The effect "${effect.name}"`}
      about={
        effect.settled ? `So far ${describeSettlement(effect.settled)}.` : 'A call began and left no result.'
      }
      onClose={onClose}
      action={
        !step.isSaved && (
          <button type="button" class="primary" disabled={!isAnswered || step.isSent} onClick={save}>
            Save the answer
          </button>
        )
      }
    >
      <fieldset disabled={step.isSent}>
        <AnswerFields
          question="Did it happen?"
          answer={answer}
          onChange={setAnswer}
          isOneJob
          mustOverrule={mustOverrule}
        />
      </fieldset>
      <div aria-live="polite">
        {step.error && <Notice tone="bad">{step.error}</Notice>}
        {step.isSaved && (
          <Notice tone="good">
            <strong>The answer is saved.</strong>{' '}
            {isFailed ? 'Replay the job to go on.' : 'It holds for every later run of this operation.'}
          </Notice>
        )}
      </div>
    </Dialog>
  );
}
