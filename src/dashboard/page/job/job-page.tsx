import type { ComponentChildren, VNode } from 'preact';
import type { Shown } from '../../api/job.js';
import type { Data } from '../client.js';
import { MendButtons, useMending } from '../failed/dialogs.js';
import { type Time, utc, words } from '../format.js';
import { CancelButton } from '../parts/cancel-button.js';
import { Card, Heading } from '../parts/frame.js';
import { Icon } from '../parts/icon.js';
import { State, When } from '../parts/marks.js';
import { Empty, Loaded } from '../parts/states.js';
import { type Filters, href } from '../route.js';
import { useRead } from '../use-read.js';
import { Effects } from './effects.js';
import { Errors } from './errors.js';
import { Timeline } from './timeline.js';
import { Why } from './why.js';

export type Job = Data<'job'>['job'];

export function JobPage({ filters: { id = '' } }: { filters: Filters }): VNode {
  const loading = useRead('job', { id });
  const [dialog, open] = useMending();
  return (
    <>
      {loading.error?.status === 404 ? (
        <Empty icon="search" title="No such job">
          {loading.error.message} <a href={href('jobs')}>Search the jobs</a>
        </Empty>
      ) : (
        <Loaded from={loading}>
          {({ job, payload, result, progress, effects, why }) => (
            <>
              <Heading
                title={
                  <>
                    {job.name} <State name={job.state} />
                  </>
                }
                note={<span class="mono">{job.id}</span>}
              >
                {job.state === 'failed' && (
                  <MendButtons
                    open={open}
                    selection={{ id }}
                    about={`${job.name} ${id}`}
                    isUncertain={job.cause === 'uncertain_effect'}
                    isMain
                  />
                )}
                {!job.finishedAt && <CancelButton key={id} api="cancel" noun="job" id={id} />}
              </Heading>
              <div class="columns">
                <div class="stack">
                  <Why reading={why} id={id} />
                  <Timeline job={job} />
                  <Errors job={job} />
                  {effects.length > 0 && <Effects key={id} job={job} effects={effects} />}
                </div>
                <div class="stack">
                  <Facts job={job} />
                  <Value title="Progress" shown={progress} />
                  <Value title="Payload" shown={payload} />
                  <Value title="Result" shown={result} />
                </div>
              </div>
            </>
          )}
        </Loaded>
      )}
      {dialog}
    </>
  );
}

function Facts({ job }: { job: Job }): VNode {
  const link = (name: string, value: string | undefined): ComponentChildren =>
    value && (
      <a key={value} href={href('jobs', { [name]: value })}>
        {value}
      </a>
    );
  const time = (at: Time | undefined): ComponentChildren =>
    at && (
      <span>
        <When time={at} />
        <p class="note">{utc(at)} UTC</p>
      </span>
    );
  const facts = {
    Queue: link('queue', job.queue),
    Operation: link('operationKey', job.operationKey),
    Batch: link('batch', job.batchId),
    Tags: job.tags.length > 0 && job.tags.map((tag) => link('tag', tag)),
    Priority: job.priority,
    Cause: job.cause && words(job.cause),
    Dispatched: time(job.dispatchedAt),
    Due: time(job.dueAt),
    Deadline: time(job.deadline),
    Ended: time(job.finishedAt),
  };
  return (
    <Card title="Details">
      <dl class="facts">
        {Object.entries(facts)
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
    </Card>
  );
}

function Value({ title, shown }: { title: string; shown: Shown | undefined }): VNode | null {
  if (!shown) return null;
  return (
    <Card title={title} note={shown !== 'encrypted' && shown.isCut && 'Only its beginning'}>
      {shown === 'encrypted' ? (
        <p class="padded muted">
          <Icon name="lock" /> Encrypted. It never leaves the server.
        </p>
      ) : (
        <pre tabIndex={0}>{shown.text}</pre>
      )}
    </Card>
  );
}
