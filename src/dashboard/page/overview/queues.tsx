import type { VNode } from 'preact';
import type { Backlog } from '../../../inspect/metrics/backlogs.js';
import { act } from '../client.js';
import { span } from '../format.js';
import { Icon } from '../parts/icon.js';
import { ListCard } from '../parts/list-card.js';
import { Badge, Count, None, State } from '../parts/marks.js';
import { Age, Empty, Latest } from '../parts/states.js';
import type { Column } from '../parts/table.js';
import { report } from '../parts/toasts.js';
import { href } from '../route.js';
import { useCounts, useMayChange } from '../session.js';

export function Queues(): VNode {
  const counts = useCounts();
  const mayChange = useMayChange();
  const count = (title: string, state: 'running' | 'scheduled'): Column<Backlog> => ({
    title,
    kind: 'number',
    cell: (queue) => <Count value={queue[state]} to={href('jobs', { state, queue: queue.name })} />,
  });
  return (
    <Latest from={{ value: counts.value }}>
      {({ queues }) => (
        <ListCard
          title="Queues"
          note={
            <>
              {queues.some(({ inSqs }) => inSqs !== undefined) &&
                '~ includes SQS, whose counts are approximate. '}
              <Age of={counts} />
            </>
          }
          rows={queues}
          keyOf={({ name }) => name}
          columns={[
            {
              title: 'Queue',
              kind: 'main',
              cell: ({ name, paused, workers, waiting }) => (
                <>
                  <a class="strong" href={href('jobs', { queue: name })}>
                    {name}
                  </a>{' '}
                  {paused && <State name="paused" />}{' '}
                  {workers === 0 && waiting > 0 && <Badge tone="bad">no worker</Badge>}
                </>
              ),
            },
            {
              title: 'Waiting',
              kind: 'number',
              cell: ({ name, waiting, inSqs }) => (
                <>
                  {inSqs !== undefined && '~'}
                  <Count value={waiting} to={href('jobs', { state: 'waiting', queue: name })} />
                </>
              ),
            },
            count('Running', 'running'),
            count('Scheduled', 'scheduled'),
            {
              title: 'Failed',
              kind: 'number',
              cell: ({ name, failed }) => (
                <Count value={failed} tone="bad" to={href('failed', { queue: name })} />
              ),
            },
            {
              title: 'Oldest wait',
              kind: 'number',
              cell: ({ waiting, inSqs = 0, oldestWaitMs }) =>
                waiting > inSqs ? span(oldestWaitMs) : <None />,
            },
            {
              title: 'Clears in',
              kind: 'number',
              cell: ({ timeToClearMs }) =>
                timeToClearMs === null ? (
                  <span class="toned warn">not clearing</span>
                ) : timeToClearMs > 0 ? (
                  span(timeToClearMs)
                ) : (
                  <None />
                ),
            },
            { title: 'Workers', kind: 'number', cell: ({ workers }) => workers },
            mayChange && { title: 'Actions', kind: 'action', cell: pauseButton },
          ]}
        >
          <Empty icon="jobs" title="No jobs yet">
            A queue shows here once a job has been dispatched to it.
          </Empty>
        </ListCard>
      )}
    </Latest>
  );
}

function pauseButton({ name, paused }: Backlog): VNode {
  const steer = (): void =>
    report(
      act(paused ? 'resume' : 'pause', { queue: name }).then(
        () => `The queue ${name} is ${paused ? 'resumed' : 'paused'}.`,
      ),
    );
  return (
    <button
      type="button"
      class={paused ? 'accent' : undefined}
      aria-label={`${paused ? 'Resume' : 'Pause'} ${name}`}
      onClick={steer}
    >
      <Icon name={paused ? 'play' : 'pause'} />
      {paused ? 'Resume' : 'Pause'}
    </button>
  );
}
