import { type EffectInfo, effectsOf } from '../../effects/records.js';
import { lastError } from '../../job/ledger.js';
import type { JobRecord } from '../../job/record.js';
import { commitOne } from '../../queue/commit.js';
import type { QueueCore } from '../../queue/core.js';
import { deliveriesOf } from '../../sqs/deliveries.js';
import type { Store } from '../../store/store.js';
import { compositionWithId } from '../by-id.js';
import { cancelledSkip } from '../failed/cancels.js';
import type { SkippedJob } from '../failed/skips.js';
import { stateOf } from '../job-info.js';
import { brief, times, WHY_FAILED } from '../words.js';
import { standingOf } from './composition.js';
import { effectVerdicts } from './effects.js';
import type { Explanation, Reason, TimelineEntry, Verdict } from './explanation.js';
import { overlapVerdicts } from './overlap.js';
import { dispatchVerdicts, repeatVerdicts, runsOf } from './repeats.js';
import { mayBeId, subjectOf } from './subject.js';
import { effectEntries, oldestFirst, storyOf } from './timeline.js';
import { deliveryEntries, deliveryVerdicts } from './transport.js';
import { waitVerdicts } from './waits.js';

const NOT_REASONS: readonly Verdict['about'][] = ['state', 'waiting', 'effect', 'unknown'];

/**
 * Says why a job, or the jobs of an operation, ran as often as they did, or where a chain or a batch stands.
 * It claims only what is on record.
 */
export async function explain(core: QueueCore, idOrKey: string): Promise<Explanation> {
  const ofJobs = await explainJobs(core, idOrKey);
  const composition =
    ofJobs.jobs.length === 0 && mayBeId(idOrKey) && (await compositionWithId(core, idOrKey));
  if (!composition) return ofJobs;
  const standing = await standingOf(core, composition);
  const ofJob = standing.jobId === undefined ? undefined : await explainJobs(core, standing.jobId);
  const verdicts = [...standing.verdicts, ...(ofJob?.verdicts ?? [])];
  return { reasons: [], timeline: [], jobs: [], ...ofJob, summary: summaryOf(verdicts), verdicts };
}

function summaryOf(verdicts: readonly Verdict[]): string {
  return verdicts.map(({ text, advice }) => (advice ? `${text} ${advice}` : text)).join('\n');
}

async function explainJobs(core: QueueCore, idOrKey: string): Promise<Explanation> {
  const store = await core.store();
  const { jobs, hooks, limits } = await subjectOf(core, idOrKey);
  const areSeveral = jobs.length > 1;
  const [skips, records, waits, effects] = await Promise.all([
    commitOne(store, (gates) =>
      jobs.map((job) => (job.stored.state === 'failed' ? cancelledSkip(gates, job) : undefined)),
    ),
    Promise.all(jobs.map((job) => recordsOf(store, job, areSeveral ? ` of ${job.stored.id}` : ''))),
    waitVerdicts(core, jobs, (job) => (areSeveral ? job.stored.id : 'It')),
    effectsOfAll(store, jobs, idOrKey),
  ]);
  const causes = [...dispatchVerdicts(jobs), ...records.flatMap((each) => each.verdicts)];
  const reasons = [...new Set(causes.map(({ about }) => about).filter(isReason))];
  const verdicts = adviseOnce([
    ...jobs.map((job, index) => stateVerdict(job, store.now(), skips[index])),
    ...causes,
    ...waits,
    ...effectVerdicts(effects, reasons.length > 0 && jobs.reduce((sum, job) => sum + runsOf(job), 0) > 1),
    ...limits,
  ]);
  return {
    reasons,
    summary: summaryOf(verdicts),
    timeline: oldestFirst([
      ...records.flatMap((each) => each.entries),
      ...hooks.flatMap(storyOf),
      ...effects.flatMap(effectEntries),
    ]),
    verdicts,
    jobs: [...jobs, ...hooks].map(({ stored, envelope }) => ({
      id: stored.id,
      name: envelope.name,
      queue: stored.queue,
      state: stateOf(stored, store.now()),
    })),
  };
}

async function recordsOf(
  store: Store,
  job: JobRecord,
  of: string,
): Promise<{ verdicts: Verdict[]; entries: TimelineEntry[] }> {
  const [overlaps, deliveries] = await Promise.all([
    overlapVerdicts(store, job, of),
    deliveriesOf(store, job),
  ]);
  return {
    verdicts: [...repeatVerdicts(job, of), ...overlaps, ...deliveryVerdicts(job, deliveries, of)],
    entries: [...storyOf(job), ...deliveryEntries(job, deliveries)],
  };
}

/** Records of effects outlive their jobs, so they are looked for even when no job is left. */
async function effectsOfAll(
  store: Store,
  jobs: readonly JobRecord[],
  idOrKey: string,
): Promise<EffectInfo[]> {
  const stored = { id: idOrKey };
  const gone = [
    { stored, envelope: {} },
    { stored, envelope: { operationKey: idOrKey } },
  ];
  const isOneOperation = jobs[0]?.envelope.operationKey !== undefined;
  const owners = jobs.length === 0 ? gone : isOneOperation ? jobs.slice(0, 1) : jobs;
  return (await Promise.all(owners.map((owner) => effectsOf(store, owner as JobRecord)))).flat();
}

function stateVerdict(job: JobRecord, now: number, skip: SkippedJob | undefined): Verdict {
  const { stored, envelope, ledger } = job;
  const state = stateOf(stored, now);
  const runs = runsOf(job);
  const ran = `"${envelope.name}" (${stored.id}) ${runs === 0 ? 'has not run' : `was started ${times(runs)}`}`;
  if (envelope.duplicateOf)
    return { about: 'state', text: `${ran}: it is unique, and ${envelope.duplicateOf} held its key.` };
  if (ledger.replacedBy)
    return { about: 'state', text: `${ran}: it is debounced, and ${ledger.replacedBy} took its place.` };
  if (state === 'running') return { about: 'state', text: `${ran}, and is running on ${stored.holder}.` };
  if (state !== 'failed' || !ledger.cause) return { about: 'state', text: `${ran}, and is ${state}.` };
  const error = lastError(ledger);
  return {
    about: 'state',
    text: `${ran}, and has failed: ${WHY_FAILED[ledger.cause]}${error ? ` (${brief(error)})` : ''}.`,
    advice:
      skip?.message ??
      (ledger.cause === 'uncertain_effect'
        ? `Ask the provider, and run "dogged retry ${stored.id}" with --effect happened and --effect-result, or --effect not-happened.`
        : `Mend the cause, and run "dogged retry ${stored.id}".`),
  };
}

function adviseOnce(verdicts: readonly Verdict[]): Verdict[] {
  return verdicts.map(({ advice, ...verdict }, index) =>
    advice && verdicts.findIndex((other) => other.advice === advice) === index
      ? { ...verdict, advice }
      : verdict,
  );
}

function isReason(about: Verdict['about']): about is Reason {
  return !NOT_REASONS.includes(about);
}
