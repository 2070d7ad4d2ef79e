import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Card } from '../parts/frame.js';
import { State, When } from '../parts/marks.js';
import { Table } from '../parts/table.js';
import { useMayChange } from '../session.js';
import type { Job } from './job-page.js';
import { describeSettlement, type Effect, SettleDialog } from './settling.js';

export function Effects({ job, effects }: { job: Job; effects: Effect[] }): VNode {
  const [chosen, choose] = useState<Effect | undefined>(undefined);
  const isFailed = job.state === 'failed';
  // While the job goes on, a doubt is for its ifUncertain to decide.
  const isOffered = ({ maySettle, settled }: Effect): boolean =>
    maySettle && (isFailed || settled !== undefined);
  const hasActions = useMayChange() && effects.some(isOffered);
  return (
    <Card title="Effects">
      <Table
        rows={effects}
        keyOf={({ id }) => id}
        columns={[
          {
            title: 'Effect',
            kind: 'main',
            cell: ({ name, attempt, worker, settled, wasLookedUp }) => (
              <>
                <strong>{name}</strong>
                <p class="note">
                  Attempt {attempt} on {worker}
                  {wasLookedUp && '; its result was looked up'}
                  {settled && `; ${describeSettlement(settled)}`}
                </p>
              </>
            ),
          },
          { title: 'State', cell: ({ state }) => <State name={state} /> },
          { title: 'Starts', kind: 'number', cell: ({ starts }) => starts },
          {
            title: 'When',
            kind: 'number',
            cell: ({ doneAt, lastStartedAt }) => <When time={doneAt ?? lastStartedAt} />,
          },
          hasActions && {
            title: 'Actions',
            kind: 'action',
            cell: (effect) =>
              isOffered(effect) && (
                <button type="button" onClick={() => choose(effect)}>
                  {effect.settled && effect.state !== 'uncertain' ? 'Correct' : 'Settle'}
                </button>
              ),
          },
        ]}
      />
      {chosen && (
        <SettleDialog id={job.id} isFailed={isFailed} effect={chosen} onClose={() => choose(undefined)} />
      )}
    </Card>
  );
}
