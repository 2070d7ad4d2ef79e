import { isDoggedError } from '../../errors.js';
import type { QueueCore } from '../../queue/core.js';
import { sqsFindings } from '../../sqs/findings.js';
import type { StoreFinding } from '../../store/store.js';
import { checkWorkOptions } from '../../worker/request.js';
import { secondStoreOf, secondStoreSettings } from '../failed/second-store.js';
import { schedulesOf } from '../schedules.js';
import { liveWorkers, type WorkerInfo } from '../workers.js';
import { ruleFindings } from './rule-findings.js';
import { type Effective, effectiveRules, type RuleRow, rowsOf, workersFor } from './rules.js';
import { outdatedWorkers, skewedClocks, unservedQueues } from './worker-findings.js';

export type Finding = StoreFinding;

export interface Checkup {
  /** Each job of the config, with its rules and where each was set. A dispatch may still override them. */
  jobs: { name: string; rules: RuleRow[] }[];
  findings: Finding[];
}

/** Looks for what is likely to go wrong. `grace` is assumed for a job that no live worker runs. */
export async function checkUp(
  core: QueueCore,
  options: { grace?: string | undefined } = {},
): Promise<Checkup> {
  const { grace } = checkWorkOptions('doctor', options);
  const { defaults } = core.config;
  const { blueprints } = await core.registry();
  let workers: WorkerInfo[] = [];
  const effective = (): Effective[][] => blueprints.map((job) => effectiveRules(job, defaults, workers));

  const ofStore = await orUnreachable('', async () => {
    // A producer that sends to SQS has no store.
    if (core.config.sqs && !core.config.hasUrl) return [];
    workers = await liveWorkers(core);
    const jobs = effective().flat();
    return [
      ...(await unservedQueues(core, jobs, workers)),
      ...(await stalledSchedules(core)),
      ...outdatedWorkers(core, jobs, workers),
      ...skewedClocks(core, workers),
      ...(await (await core.store()).findings()),
    ];
  });
  const ofSecondStore = secondStoreSettings(core)
    ? await orUnreachable('failed.url: ', async () => (await secondStoreOf(core)()).findings())
    : [];
  const ofSqs = await orUnreachable('', () => sqsFindings(core));
  const byJob = effective();
  const ofRules = byJob.flat().flatMap((each) => {
    const graces = workersFor(each.job.name, each.queue, workers).map((worker) => worker.grace);
    return ruleFindings(each, graces.length > 0 ? Math.min(...graces) : grace);
  });
  return {
    jobs: blueprints.map(({ name }, index) => ({ name, rules: rowsOf(byJob[index] ?? [], defaults) })),
    findings: [
      ...new Map(
        [...ofRules, ...ofStore, ...ofSecondStore, ...ofSqs].map((each) => [each.message, each]),
      ).values(),
    ],
  };
}

async function stalledSchedules(core: QueueCore): Promise<Finding[]> {
  return (await schedulesOf(core)).flatMap(({ dropped }) =>
    dropped?.isStalled ? [{ code: 'dropped_ticks', message: dropped.message }] : [],
  );
}

/** A store that cannot be used is a finding like any other, so that the rest is still checked. */
async function orUnreachable(prefix: string, find: () => Promise<Finding[]>): Promise<Finding[]> {
  const findings = await find().catch((error: unknown) => {
    if (!isDoggedError(error)) throw error;
    return [{ code: error.code, message: error.message }];
  });
  return findings.map(({ code, message }) => ({ code, message: prefix + message }));
}
