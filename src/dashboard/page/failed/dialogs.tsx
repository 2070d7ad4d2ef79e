import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Fields } from '../client.js';
import { fromNow, number } from '../format.js';
import { type Answer, AnswerFields } from '../job/settling.js';
import { BulkDialog } from '../parts/bulk-dialog.js';
import { Icon } from '../parts/icon.js';
import { href } from '../route.js';
import { useMayChange } from '../session.js';

const RATES = {
  '': 'All at once',
  '1/s': '1 a second',
  '10/s': '10 a second',
  '50/s': '50 a second',
  '500/s': '500 a second',
};
const MOST_GROUPS = 4;

export interface Mending {
  action: 'replay' | 'forget';
  selection: Fields;
  about: string;
  /** Some of the jobs failed because an effect's outcome is unknown. */
  isUncertain?: boolean | undefined;
}

interface DialogProps extends Mending {
  onClose: () => void;
}

/** Gives the dialog apart from its buttons, whose row may be gone before the dialog has told its result. */
export function useMending(): [VNode | undefined, (mending: Mending) => void] {
  const [mending, setMending] = useState<Mending | undefined>(undefined);
  const Dialog = mending?.action === 'replay' ? ReplayDialog : ForgetDialog;
  return [mending && <Dialog {...mending} onClose={() => setMending(undefined)} />, setMending];
}

interface MendButtonsProps extends Omit<Mending, 'action'> {
  open: (mending: Mending) => void;
  /** Follows the verb. */
  object?: string;
  isMain?: boolean;
}

export function MendButtons({ open, object = '', isMain, ...mending }: MendButtonsProps): VNode | null {
  if (!useMayChange()) return null;
  return (
    <span class="row">
      <button type="button" onClick={() => open({ ...mending, action: 'forget' })}>
        Forget {object}
      </button>
      <button
        type="button"
        class={isMain ? 'primary' : 'accent'}
        onClick={() => open({ ...mending, action: 'replay' })}
      >
        <Icon name="replay" />
        Replay {object}
      </button>
    </span>
  );
}

function ReplayDialog({ selection, about, isUncertain, onClose }: DialogProps): VNode {
  const [settings, setSettings] = useState<Record<string, string>>({});
  const [answer, setAnswer] = useState<Answer>({});
  const bind = (
    name: string,
  ): { value: string; onInput: (event: { currentTarget: { value: string } }) => void } => ({
    value: settings[name] ?? '',
    onInput: ({ currentTarget: { value } }) => setSettings({ ...settings, [name]: value }),
  });
  return (
    <BulkDialog
      api="replay"
      verbs={['Replay', 'Replayed']}
      about={about}
      fields={{ ...selection, ...settings, ...answer }}
      countOf={({ retried }) => retried}
      onClose={onClose}
      details={({ lastDueAt, groups = [] }, isDone) => (
        <>
          {settings.rate && lastDueAt && `The last is due ${fromNow(lastDueAt)}. `}
          {isDone ? (
            <a href={href('tail')}>Watch them run</a>
          ) : (
            'Each keeps its id and history, and gets fresh tries.'
          )}
          {groups.length > 1 &&
            groups.slice(0, MOST_GROUPS).map(({ key, count, name, error }) => (
              <p key={key} class="clip">
                {number(count)} × {name} <span class="muted">{error}</span>
              </p>
            ))}
          {groups.length > MOST_GROUPS && <p class="muted">And smaller groups.</p>}
        </>
      )}
    >
      {!selection.id && (
        <>
          <label>
            Pace
            <select {...bind('rate')}>
              {Object.entries(RATES).map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </select>
          </label>
          <label>
            At most
            <input inputMode="numeric" placeholder="All" {...bind('limit')} />
          </label>
        </>
      )}
      <label>
        To the queue
        <input placeholder="The same" {...bind('toQueue')} />
      </label>
      {isUncertain && (
        <AnswerFields
          question="Did the uncertain effect happen?"
          answer={answer}
          onChange={setAnswer}
          isOneJob={Boolean(selection.id)}
        />
      )}
    </BulkDialog>
  );
}

function ForgetDialog({ selection, about, onClose }: DialogProps): VNode {
  return (
    <BulkDialog
      api="forget"
      verbs={['Forget', 'Forgot']}
      about={about}
      isDestructive
      fields={selection}
      countOf={({ forgotten }) => forgotten}
      details={(_, isDone) => !isDone && 'Payloads and histories are removed for good.'}
      onClose={onClose}
    />
  );
}
