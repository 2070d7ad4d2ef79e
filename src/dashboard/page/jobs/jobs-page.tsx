import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { JobState } from '../../../inspect/job-info.js';
import type { Data } from '../client.js';
import { MendButtons, useMending } from '../failed/dialogs.js';
import { briefNumber, counted, number } from '../format.js';
import { BulkDialog } from '../parts/bulk-dialog.js';
import { describeFilters, FilterBar } from '../parts/filters.js';
import { Heading } from '../parts/frame.js';
import { toneOf } from '../parts/marks.js';
import { Age, Empty, Loaded } from '../parts/states.js';
import { LiveMark, Steady } from '../parts/steady.js';
import { type Filters, href } from '../route.js';
import { useCounts, useMayChange, useQueueNames } from '../session.js';
import { useRead } from '../use-read.js';
import { JobTable } from './job-table.js';

const STATES: JobState[] = ['running', 'waiting', 'scheduled', 'failed', 'completed', 'cancelled', 'deleted'];
const FIELDS = ['name', 'id', 'operationKey', 'tag', 'error', 'since', 'until'];

export function JobsPage({ filters }: { filters: Filters }): VNode {
  const loading = useRead('jobs', filters);
  const [dialog, open] = useMending();
  const { after, state, ...filter } = filters;
  const hasJobs = Boolean(loading.data?.jobs.length || loading.data?.next);
  const about = describeFilters(filter) || `Every ${state} job`;
  return (
    <>
      <Heading title="Jobs">
        <Age of={useCounts()} />
        {state === 'failed' && hasJobs && (
          <MendButtons
            open={open}
            selection={{ ...filter, all: true }}
            about={about}
            object="all that match"
          />
        )}
        {!filter.id && ['running', 'waiting', 'scheduled'].includes(state ?? '') && (
          <CancelAll filters={{ ...filter, state }} about={about} hasJobs={hasJobs} />
        )}
      </Heading>
      <StateTabs state={state} filter={{ ...filter, id: undefined }} />
      <FilterBar page="jobs" filters={filters} fields={FIELDS} queues={useQueueNames()} />
      <Loaded from={loading}>
        {(list) => (
          <Steady key={href('jobs', filters)} value={list}>
            {(steady, isHeld) => <Results list={steady} filters={filters} isHeld={isHeld} />}
          </Steady>
        )}
      </Loaded>
      {dialog}
    </>
  );
}

function StateTabs({ state, filter }: { state: string | undefined; filter: Filters }): VNode {
  const stats = useCounts().value;
  const counts = filter.queue ? stats?.queues.find(({ name }) => name === filter.queue) : stats?.total;
  const tab = (each: JobState | undefined, count: number): VNode => (
    <a key={each} href={href('jobs', { ...filter, state: each })} aria-current={each === state}>
      <span>
        {each && <i class={`dot ${toneOf(each)}`} />}
        {each ?? 'all'}
      </span>
      <strong title={number(count)}>
        {(each === 'waiting' || !each) && stats?.queues.some(({ inSqs }) => inSqs !== undefined) && '~'}
        {!stats ? '…' : count < 100_000 ? number(count) : briefNumber(count)}
      </strong>
    </a>
  );
  return (
    <nav class="tabs" aria-label="States">
      {tab(
        undefined,
        STATES.reduce((sum, each) => sum + (counts?.[each] ?? 0), 0),
      )}
      {STATES.map((each) => tab(each, counts?.[each] ?? 0))}
    </nav>
  );
}

function Results({
  list,
  filters,
  isHeld,
}: {
  list: Data<'jobs'>;
  filters: Filters;
  isHeld: boolean;
}): VNode {
  const { jobs, read, next, isCutShort } = list;
  const isFiltered = describeFilters(filters) !== '';
  return (
    <section class="card" aria-label="Jobs">
      {jobs.length > 0 ? (
        <JobTable jobs={jobs} />
      ) : next ? (
        <Empty icon="search" title={`No match among these ${number(read)} jobs`}>
          Choose a state or a queue to narrow the search, or search further.
        </Empty>
      ) : (
        <Empty
          icon="jobs"
          title={`No ${filters.after ? 'more ' : ''}${filters.state ?? ''} jobs${isFiltered ? ' match' : ''}`}
        >
          {isFiltered ? <a href={href('jobs')}>Remove the filters</a> : 'This list fills by itself.'}
        </Empty>
      )}
      <footer>
        <LiveMark isHeld={isHeld} />
        <span class="row">
          {isCutShort && jobs.length > 0 && `${number(jobs.length)} found among ${counted(read, 'job')}`}
          {filters.after && (
            <a class="button" href={href('jobs', { ...filters, after: undefined })}>
              First page
            </a>
          )}
          {next && (
            <a class="button" href={href('jobs', { ...filters, after: next })} onClick={() => scrollTo(0, 0)}>
              {isCutShort ? 'Search further' : 'Next page'}
            </a>
          )}
        </span>
      </footer>
    </section>
  );
}

function CancelAll({
  filters,
  about,
  hasJobs,
}: {
  filters: Filters;
  about: string;
  hasJobs: boolean;
}): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      {useMayChange() && hasJobs && (
        <button type="button" onClick={() => setOpen(true)}>
          Cancel all that match
        </button>
      )}
      {isOpen && (
        <BulkDialog
          api="cancelMatching"
          verbs={['Cancel', 'Cancelled']}
          about={about}
          isDestructive
          fields={filters}
          countOf={({ cancelled }) => cancelled}
          details={(_, isDone) => !isDone && 'A cancelled job cannot be replayed.'}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}
