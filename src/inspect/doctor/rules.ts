import type { BackoffRule } from '../../job/backoff.js';
import type { Blueprint } from '../../job/definition.js';
import { formatDuration } from '../../job/duration.js';
import type { CheckedJobOptions } from '../../job/options.js';
import { type Level, type Rules, type RuleValues, resolveRules, triesBeside } from '../../job/rules.js';
import { DEFAULT_QUEUE } from '../../queue/outgoing.js';
import { type WorkerInfo, workersServing } from '../workers.js';

export interface RuleRow {
  rule: string;
  value: string;
  source: Level;
}

/** A job's rules on workers with one set of flags. */
export interface Effective {
  job: Blueprint;
  rules: Rules;
  queue: string;
  /** Where `retryUntil` is set, if anywhere. */
  deadlineLevel: Level | undefined;
}

/** One for each live worker that knows the job, or else one for a worker without flags. */
export function effectiveRules(
  job: Blueprint,
  defaults: CheckedJobOptions,
  workers: readonly WorkerInfo[],
): Effective[] {
  const queue = job.queue ?? defaults.queue ?? DEFAULT_QUEUE;
  const deadlineLevel = levelOf('retryUntil', job, defaults);
  const flags = workersFor(job.name, queue, workers).map((worker) => worker.flags);
  return (flags.length > 0 ? flags : [{}]).map((worker) => ({
    job,
    queue,
    deadlineLevel,
    rules: resolveRules({ defaults, worker, job }),
  }));
}

export function workersFor(name: string, queue: string, workers: readonly WorkerInfo[]): WorkerInfo[] {
  return workersServing(workers, queue).filter((worker) => Object.hasOwn(worker.jobs, name));
}

/** A rule has several rows if the flags of the workers differ. */
export function rowsOf(variants: readonly Effective[], defaults: CheckedJobOptions): RuleRow[] {
  const all = variants.map((variant) => variantRows(variant, defaults));
  const byRule = (all[0] ?? []).flatMap((_, index) => all.map((rows) => rows[index] as RuleRow));
  return [...new Map(byRule.map((row) => [JSON.stringify(row), row])).values()];
}

function variantRows(
  { job, rules, queue, deadlineLevel }: Effective,
  defaults: CheckedJobOptions,
): RuleRow[] {
  const retryUntil = job.retryUntil ?? defaults.retryUntil;
  const isSetAside = rules.tries !== triesBeside(rules, deadlineLevel);
  const values: Record<keyof RuleValues, string> = {
    tries: isSetAside ? `${rules.tries}, set aside by retryUntil` : String(rules.tries || 'unlimited'),
    backoff: describeBackoff(rules.backoff),
    timeout: rules.timeout ? formatDuration(rules.timeout) : 'none',
    failOnTimeout: String(rules.failOnTimeout),
    maxExceptions: String(rules.maxExceptions ?? 'none'),
    maxCrashes: String(rules.maxCrashes || 'unlimited'),
    failWhen: rules.failWhen ? 'set' : 'none',
    isolate: String(rules.isolate),
  };
  const atDispatch = {
    retryUntil: !retryUntil
      ? 'none'
      : 'after' in retryUntil
        ? formatDuration(retryUntil.after)
        : 'a function',
    queue,
    priority: String(job.priority ?? defaults.priority ?? 0),
  };
  return [
    ...Object.entries(values).map(([rule, value]) => ({
      rule,
      value,
      source: rules.sources[rule as keyof RuleValues],
    })),
    ...Object.entries(atDispatch).map(([rule, value]) => ({
      rule,
      value,
      source: levelOf(rule as keyof typeof atDispatch, job, defaults) ?? 'built-in',
    })),
  ];
}

function levelOf(
  option: keyof CheckedJobOptions,
  job: Blueprint,
  defaults: CheckedJobOptions,
): Level | undefined {
  return job[option] !== undefined ? 'job' : defaults[option] !== undefined ? 'defaults' : undefined;
}

function describeBackoff(rule: BackoffRule): string {
  if (typeof rule === 'function') return 'a function';
  if (Array.isArray(rule)) return rule.map(formatDuration).join(', ');
  const range = `from ${formatDuration(rule.exponential)} to ${formatDuration(rule.max)}`;
  return `exponential ${range}${rule.jitter ? ', with jitter' : ''}`;
}
