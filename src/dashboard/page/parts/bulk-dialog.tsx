import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../errors.js';
import type { SkipReport } from '../../../inspect/failed/skips.js';
import { act, type Fields, type Outcome, queryText } from '../client.js';
import { counted, number } from '../format.js';
import { Dialog } from './dialog.js';
import { JobLink } from './marks.js';
import { Notice } from './states.js';

const MOST_SKIPS = 5;

type BulkAction = 'replay' | 'forget' | 'cancelMatching';

interface BulkDialogProps<Name extends BulkAction> {
  api: Name;
  verbs: [plain: string, past: string];
  about: string;
  isDestructive?: boolean;
  fields: Fields;
  countOf: (outcome: Outcome<Name>) => number;
  /** What else there is to say of a preview, or of the result. */
  details: (outcome: Outcome<Name>, isDone: boolean) => ComponentChildren;
  onClose: () => void;
  /** The action's settings. */
  children?: ComponentChildren;
}

interface Step<T> {
  /** The fields that it was begun with. */
  key?: string;
  isReal?: boolean;
  soFar?: number;
  outcome?: T;
  error?: string;
}

/** An action on jobs: first a dry run, then the real one on the jobs that it counted, then what it did. */
export function BulkDialog<Name extends BulkAction>(props: BulkDialogProps<Name>): VNode {
  const { api, verbs, fields, countOf } = props;
  const key = queryText(fields);
  const [step, setStep] = useState<Step<Outcome<Name>>>({});
  const { isReal, soFar, outcome, error } = step.key === key ? step : ({} as typeof step);

  function run(more: Fields, signal?: AbortSignal): void {
    const show = (next: typeof step): void => {
      if (!signal?.aborted) setStep({ key, isReal: !more.dryRun, ...next });
    };
    show({});
    act(api, { ...fields, ...more }, { signal, onProgress: (count) => show({ soFar: count }) }).then(
      (result) => show({ outcome: result }),
      (thrown: unknown) => show({ error: messageOf(thrown) }),
    );
  }
  useEffect(() => {
    const preview = new AbortController();
    run({ dryRun: true }, preview.signal);
    return () => preview.abort();
  }, [key]);

  const count = outcome ? countOf(outcome) : 0;
  return (
    <Dialog
      title={`${verbs[0]} jobs`}
      about={props.about}
      onClose={props.onClose}
      action={
        !isReal && (
          <button
            type="button"
            class={props.isDestructive ? 'danger' : 'primary'}
            disabled={count === 0}
            onClick={() => outcome && run({ preview: outcome.preview })}
          >
            {verbs[0]} {outcome && counted(count, 'job')}
          </button>
        )
      }
    >
      {props.children && <fieldset disabled={isReal}>{props.children}</fieldset>}
      <div class="outcome" aria-live="polite">
        {error && <Notice tone="bad">{error}</Notice>}
        {!error && !outcome && (
          <p class="working">
            {isReal ? verbs[1] : 'Found'} {number(soFar ?? 0)} so far…
          </p>
        )}
        {outcome && (
          <Notice tone={isReal ? 'good' : 'calm'}>
            <strong>
              {isReal ? verbs[1] : `This will ${verbs[0].toLowerCase()}`} {counted(count, 'job')}.
            </strong>{' '}
            {count > 0 && props.details(outcome, Boolean(isReal))}
          </Notice>
        )}
        {outcome && <Skips {...(outcome as Partial<SkipReport>)} />}
      </div>
    </Dialog>
  );
}

function Skips({ skipped, skips = [] }: Partial<SkipReport>): VNode | null {
  if (!skipped) return null;
  return (
    <Notice tone="warn">
      <strong>{counted(skipped, 'job')} left out.</strong>
      {skips.slice(0, MOST_SKIPS).map(({ id, message }) => (
        <p key={id}>
          <JobLink id={id} />: {message}
        </p>
      ))}
    </Notice>
  );
}
