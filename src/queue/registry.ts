import { DoggedError } from '../errors.js';
import { invalid, suggest } from '../job/checks.js';
import type { FailedHookJob, Middleware } from '../job/context.js';
import { type Blueprint, blueprintOf, isJobDefinition } from '../job/definition.js';
import type { CheckedJobOptions } from '../job/options.js';
import { type Rules, type RuleValues, resolveRules } from '../job/rules.js';
import { DEFAULT_QUEUE } from './outgoing.js';
import { hasLimits } from './tickets.js';

const HOOK_SUFFIX = '#failed';

/** A job as one worker runs it. */
export interface KnownJob {
  blueprint: Blueprint;
  /** Only a hook is given the error. */
  handle: (payload: unknown, job: FailedHookJob<unknown>, error?: Error) => unknown;
  /** All levels but the dispatch's. */
  rules: Rules;
  /** The queue's, then the job's. */
  middleware: readonly Middleware<unknown>[];
  hasLimits: boolean;
  isHook: boolean;
}

export function hookNameOf(jobName: string): string {
  return jobName + HOOK_SUFFIX;
}

/** Reads `jobs`: a list, or a module whose exports are jobs or lists of them. */
export function checkJobs(value: unknown, subject: string): Blueprint[] {
  const byName = new Map<string, Blueprint>();
  for (const blueprint of blueprintsIn(value, subject)) {
    const earlier = byName.get(blueprint.name);
    if (earlier?.handle && blueprint.handle && earlier !== blueprint) {
      throw new DoggedError(
        'invalid_config',
        `${subject} has two jobs named "${blueprint.name}". Rename one of them.`,
      );
    }
    if (!earlier?.handle) byName.set(blueprint.name, blueprint);
  }
  return [...byName.values()];
}

function blueprintsIn(value: unknown, subject: string): Blueprint[] {
  if (Array.isArray(value))
    return Array.from(value, (job, index) => blueprintOf(job, `${subject}[${index}]`));
  if (isJobDefinition(value)) return [blueprintOf(value, subject)];
  const found = Object.entries(typeof value === 'object' ? (value ?? {}) : {}).flatMap(([name, exported]) => {
    const holdsJobs = Array.isArray(exported) ? exported.some(isJobDefinition) : isJobDefinition(exported);
    return holdsJobs ? blueprintsIn(exported, `${subject}.${name}`) : [];
  });
  if (found.length > 0) return found;
  throw invalid(subject, value, 'which holds no job. Give a list of jobs, or a module that exports them.');
}

/** The jobs of a config, by name. */
export class Registry {
  readonly blueprints: readonly Blueprint[];
  readonly #defaults: CheckedJobOptions;
  readonly #middleware: readonly Middleware<unknown>[];

  constructor(
    blueprints: readonly Blueprint[],
    defaults: CheckedJobOptions,
    middleware: readonly Middleware<unknown>[],
  ) {
    this.blueprints = blueprints;
    this.#defaults = defaults;
    this.#middleware = middleware;
  }

  named(name: string): Blueprint {
    const found = this.blueprints.find((job) => job.name === name);
    if (found) return found;
    const remedy = suggest(
      name,
      this.blueprints.map((job) => job.name),
    );
    throw new DoggedError('unknown_job', `The config has no job named ${JSON.stringify(name)}. ${remedy}`);
  }

  /** The default queue, and every queue that a job names. */
  queues(): string[] {
    const fallback = this.#defaults.queue ?? DEFAULT_QUEUE;
    return [...new Set([fallback, ...this.blueprints.map((job) => job.queue ?? fallback)])];
  }

  known(blueprint: Blueprint, flags: Partial<RuleValues> = {}): KnownJob | undefined {
    const { handle } = blueprint;
    if (!handle) return undefined;
    return {
      blueprint,
      handle,
      rules: resolveRules({ defaults: this.#defaults, worker: flags, job: blueprint }),
      middleware: [...this.#middleware, ...skipping(blueprint), ...(blueprint.middleware ?? [])],
      hasLimits: hasLimits(blueprint),
      isHook: false,
    };
  }

  /** What a worker with these flags can run: each job that has a handler, and its hook. */
  runnable(flags: Partial<RuleValues>): Map<string, KnownJob> {
    const byName = new Map<string, KnownJob>();
    for (const blueprint of this.blueprints) {
      const job = this.known(blueprint, flags);
      if (!job) continue;
      byName.set(blueprint.name, job);
      // A hook has the built-in rules: `--tries=1` must not make it one that a crash can skip.
      byName.set(hookNameOf(blueprint.name), {
        blueprint,
        handle: (payload, hookJob, error) => blueprint.failed?.(payload, error as Error, hookJob),
        rules: resolveRules({}),
        middleware: this.#middleware,
        hasLimits: false,
        isHook: true,
      });
    }
    return byName;
  }
}

function skipping({ skipWhen }: Blueprint): Middleware<unknown>[] {
  return skipWhen ? [async (job, next) => ((await skipWhen(job.payload, job)) ? job.delete() : next())] : [];
}
