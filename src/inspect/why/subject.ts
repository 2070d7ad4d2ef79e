import { formatDuration } from '../../job/duration.js';
import { jobId } from '../../job/options.js';
import { type JobRecord, openRecord } from '../../job/record.js';
import type { QueueCore } from '../../queue/core.js';
import { operationLabel } from '../../queue/labels.js';
import type { Store, StoredJob } from '../../store/store.js';
import { wholeJobs } from '../failed/copies.js';
import type { Verdict } from './explanation.js';
import { searchTwins, type TwinSearch } from './twins.js';
import { counted, figure } from '../words.js';

const MOST_JOBS = 50;

/** The jobs that a question is about. */
export interface Subject {
  /** Each dispatch of the work, the oldest first. */
  jobs: JobRecord[];
  /** Their `failed` hooks, which are no dispatches of the work. */
  hooks: JobRecord[];
  /** What the search could not see. */
  limits: Verdict[];
}

export async function subjectOf(core: QueueCore, idOrKey: string): Promise<Subject> {
  const stored = await jobWithId(await core.store(), idOrKey);
  if (!stored || stored.state === 'forgotten') {
    const operation = await operationOf(core, idOrKey);
    const isEmpty = operation.jobs.length + operation.hooks.length === 0;
    return isEmpty ? { ...operation, limits: [noRecord(core, idOrKey, stored !== undefined)] } : operation;
  }
  const [job] = (await wholeJobs(core, [openRecord(stored)])) as [JobRecord];
  if (job.envelope.failure) return { jobs: [job], hooks: [], limits: [] };
  const { operationKey, name } = job.envelope;
  if (operationKey === undefined) return withTwins(core, job);

  // A job of another name may share the key, and is another step of the operation.
  const { jobs, hooks, limits } = await operationOf(core, operationKey);
  const same = byDispatch([
    ...jobs.filter((other) => other.envelope.name === name && other.stored.id !== stored.id),
    job,
  ]);
  const isOwn = (hook: JobRecord): boolean =>
    same.some((each) => each.stored.id === hook.envelope.failure?.id);
  return { jobs: same, hooks: hooks.filter(isOwn), limits };
}

/** For text that may be something else than an id, such as no store need accept. */
export async function jobWithId(store: Store, text: string): Promise<StoredJob | undefined> {
  return mayBeId(text) ? (await store.get([text]))[0] : undefined;
}

export function mayBeId(text: string): boolean {
  try {
    jobId(text, 'The id');
    return true;
  } catch {
    return false;
  }
}

async function operationOf(core: QueueCore, key: string): Promise<Subject> {
  const found = await (await core.store()).labelled(operationLabel(key), MOST_JOBS + 1);
  const all = byDispatch(await wholeJobs(core, found.slice(0, MOST_JOBS).map(openRecord)));
  const text =
    found.length > MOST_JOBS
      ? `More than ${MOST_JOBS} jobs have this operation key, and only the last ${MOST_JOBS} were read.`
      : `A dispatch that has been pruned would not show: ${historyKept(core)}.`;
  return {
    jobs: all.filter((job) => !job.envelope.failure),
    hooks: all.filter((job) => job.envelope.failure),
    limits: [{ about: 'unknown', text }],
  };
}

async function withTwins(core: QueueCore, job: JobRecord): Promise<Subject> {
  const schedule = core.config.schedules.find(({ call }) => call.job.name === job.envelope.name);
  if (schedule) {
    const text = `The schedule "${schedule.name}" (${schedule.when}) dispatches this job, so others with its payload were not counted.`;
    return { jobs: [job], hooks: [], limits: [{ about: 'unknown', text }] };
  }
  const search = await searchTwins(core, job);
  const twins = search?.twins.slice(0, MOST_JOBS - 1) ?? [];
  const limits: Verdict[] = [{ about: 'unknown', text: describeSearch(core, job, search) }];
  if (search && search.twins.length > twins.length) {
    const text = `Of ${search.twins.length + 1} jobs with this name and payload, the nearest ${MOST_JOBS} are shown.`;
    limits.push({ about: 'unknown', text });
  }
  return { jobs: byDispatch([job, ...twins]), hooks: [], limits };
}

function describeSearch(core: QueueCore, { stored }: JobRecord, search: TwinSearch | undefined): string {
  if (!search) return 'Its payload cannot be read here, so no other dispatch of it was looked for.';
  const where = `${counted(search.compared, 'other job')} of the queue "${stored.queue}"`;
  return Number.isFinite(search.reach)
    ? `It has no operation key, so its name and payload were compared with the nearest ${where}, ` +
        `${formatDuration(search.reach)} or more each way. A dispatch further off, or pruned, would not show.`
    : `It has no operation key, so its name and payload were compared with all that is kept: ${where}. ` +
        `A dispatch that has been pruned would not show: ${historyKept(core)}.`;
}

function noRecord(core: QueueCore, idOrKey: string, isForgotten: boolean): Verdict {
  const quoted = JSON.stringify(idOrKey);
  const text = isForgotten
    ? `The job ${quoted} has ended, and its history has been pruned or forgotten: ${historyKept(core)}.`
    : `No job has the id or the operation key ${quoted}. Either none was dispatched to this store and ` +
      `namespace, ${core.config.sqs ? 'it is still in SQS, ' : ''}or its history has been pruned: ${historyKept(core)}.`;
  return {
    about: 'unknown',
    text,
    advice: 'Look in the log records, and raise "history" to keep jobs longer.',
  };
}

function historyKept({ config: { history } }: QueueCore): string {
  return `finished jobs are kept for ${formatDuration(history.maxAge)}, up to ${figure(history.maxJobs)} a queue`;
}

function byDispatch(jobs: JobRecord[]): JobRecord[] {
  return jobs.sort(
    (one, other) =>
      one.envelope.dispatchedAt - other.envelope.dispatchedAt || (one.stored.id < other.stored.id ? -1 : 1),
  );
}
