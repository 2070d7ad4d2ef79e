import type { VNode } from 'preact';
import { counted, utc } from '../format.js';
import { Heading } from '../parts/frame.js';
import { ListCard } from '../parts/list-card.js';
import { When } from '../parts/marks.js';
import { Empty, Latest, Loaded } from '../parts/states.js';
import { href } from '../route.js';
import { useRead } from '../use-read.js';

export function SchedulesPage(): VNode {
  return (
    <>
      <Heading title="Schedules" note="One job a tick, however many workers there are." />
      <Loaded from={useRead('schedules')}>
        {(reading) => (
          <Latest from={reading}>
            {(schedules) => (
              <ListCard
                title={counted(schedules.length, 'schedule')}
                rows={schedules}
                keyOf={({ name }) => name}
                columns={[
                  {
                    title: 'Schedule',
                    kind: 'main',
                    cell: ({ name, job, missed, overlap, dropped }) => (
                      <>
                        <strong>{name}</strong>
                        <p class="note">
                          Queues <a href={href('jobs', { name: job })}>{job}</a> · missed ticks{' '}
                          {missed === 'once' ? 'run once' : 'are skipped'} ·{' '}
                          {overlap === 'skip' ? 'never overlaps' : 'may overlap'}
                        </p>
                        {dropped && <p class={dropped.isStalled ? 'error' : 'note'}>{dropped.message}</p>}
                      </>
                    ),
                  },
                  { title: 'When', cell: ({ when }) => <code>{when}</code> },
                  {
                    title: 'Last run',
                    cell: ({ lastRunAt, lastJobId }) => (
                      <a href={lastJobId && href('job', { id: lastJobId })}>
                        <When time={lastRunAt} />
                      </a>
                    ),
                  },
                  {
                    title: 'Next run',
                    kind: 'number',
                    cell: ({ nextRuns: [next] }) => (
                      <>
                        <When time={next} />
                        {next && <p class="note">{utc(next)} UTC</p>}
                      </>
                    ),
                  },
                ]}
              >
                <Empty icon="clock" title="No schedules">
                  Add them to <code>schedules</code> in the config, with a cron expression or an interval.
                </Empty>
              </ListCard>
            )}
          </Latest>
        )}
      </Loaded>
    </>
  );
}
