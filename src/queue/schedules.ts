import { Cron } from 'croner';
import { DoggedError, messageOf } from '../errors.js';
import { type Drops, type Timetable, tick } from '../gates/schedule.js';
import { explainDrops } from '../inspect/schedules.js';
import { type Check, checkOptions, invalid, listOf, oneOf, required } from '../job/checks.js';
import { type Dispatchable, isJobDefinition, isPendingJob, type PendingJob } from '../job/definition.js';
import { type Duration, durationOfAtLeast, formatDuration } from '../job/duration.js';
import { shortText } from '../job/options.js';
import type { Outgoing } from '../job/outgoing.js';
import type { Awaitable } from '../store/script.js';
import type { QueueCore } from './core.js';
import {
  checkDispatchOptions,
  type DispatchCall,
  type DispatchSettings,
  dispatchCall,
  prepare,
} from './outgoing.js';

export type ScheduleOptions = {
  /** `job.with(payload)`, or a job that needs no payload. */
  job: PendingJob | Dispatchable<undefined>;
  /** Tells schedules apart, from one deploy to the next. Default: the job's name. */
  name?: string;
  /** For ticks that passed while no worker ran: one job for them all, or none. Default: 'once'. */
  missed?: 'once' | 'skip';
  /** For a tick whose last job has not ended. Default: 'skip'. */
  overlap?: 'skip' | 'allow';
} & (
  | {
      /** Five fields, or six with seconds first. */
      cron: string;
      /** An IANA name. Default: 'UTC', so that all machines agree. */
      timeZone?: string;
    }
  | {
      /** Counted from 1970-01-01 UTC, so that restarts do not shift it. */
      every: Duration;
    }
);

export interface Schedule extends Timetable {
  call: DispatchCall;
}

const timeZone: Check<string> = (value, subject) => {
  try {
    new Intl.DateTimeFormat('en', { timeZone: shortText(value, subject) }).format();
    return value as string;
  } catch {
    throw invalid(subject, value, "which is no time zone. Use an IANA name, such as 'Europe/Paris'.");
  }
};

const call: Check<DispatchCall> = (value, subject) => {
  if (!isPendingJob(value) && !isJobDefinition(value)) {
    throw invalid(
      subject,
      value,
      'which is not a job. Write job.with(payload); if it is undefined, look for a circular import.',
    );
  }
  const checked = dispatchCall(value, undefined, undefined);
  const { id } = checkDispatchOptions(checked.job, checked.options);
  if (id === undefined) return checked;
  throw invalid(`${subject}: id`, id, 'so every tick but the first would be dropped. Leave the id out.');
};

const CHECKS = {
  job: call,
  name: shortText,
  cron: shortText,
  timeZone,
  every: durationOfAtLeast(1000),
  missed: oneOf(['once', 'skip']),
  overlap: oneOf(['skip', 'allow']),
};

const schedule: Check<Schedule> = (value, subject) => {
  const {
    job,
    name,
    cron,
    timeZone: zone,
    every,
    missed = 'once',
    overlap = 'skip',
  } = checkOptions(subject, value, CHECKS);
  const checked = required(job, `${subject}: job`, '{ job: report.with(payload) }');
  const common = { call: checked, name: name ?? checked.job.name, missed, overlap };
  if (cron !== undefined && every === undefined)
    return { ...common, ...cronTimes(`${subject}: cron`, cron, zone ?? 'UTC') };
  if (every !== undefined && cron === undefined && zone === undefined) {
    return {
      ...common,
      when: `every ${formatDuration(every)}`,
      next: (time) => (Math.floor(time / every) + 1) * every,
    };
  }
  throw new DoggedError(
    'invalid_option',
    `${subject} needs one timetable. Set either cron, with its timeZone, or every.`,
  );
};

export const schedules: Check<Schedule[]> = (value, subject) => {
  const checked = listOf(schedule)(value, subject);
  const names = new Set<string>();
  const twin = checked.find(({ name }) => names.size === names.add(name).size);
  if (!twin) return checked;
  throw new DoggedError(
    'invalid_option',
    `${subject} has two named "${twin.name}". Give each a name of its own.`,
  );
};

function cronTimes(subject: string, expression: string, zone: string): Pick<Timetable, 'when' | 'next'> {
  const example = "Write five fields, such as '30 9 * * mon-fri'.";
  try {
    const cron = new Cron(expression, { timezone: zone });
    const next = (time: number): number =>
      cron.nextRun(new Date(time))?.getTime() ?? Number.POSITIVE_INFINITY;
    if (cron.getPattern() !== undefined && !expression.includes(':') && Number.isFinite(next(Date.now())))
      return { when: `${expression} (${zone})`, next };
  } catch (error) {
    throw invalid(
      subject,
      expression,
      `which is no cron expression (${messageOf(error).replace(/^CronPattern: /, '')}). ${example}`,
    );
  }
  throw invalid(subject, expression, `which names no time that comes again. ${example}`);
}

/** The job of one tick. */
export function jobOfTick(
  settings: DispatchSettings,
  { name, call: { job, payload, options } }: Schedule,
): Awaitable<Outgoing> {
  return prepare(settings, job, payload, checkDispatchOptions(job, options), `Schedule "${name}": payload`);
}

/** Queues the jobs of the ticks that are due. Gives the time of the next tick. */
export async function runSchedules(core: QueueCore): Promise<number> {
  const all = core.config.schedules;
  if (all.length === 0) return Number.POSITIVE_INFINITY;
  // One schedule whose job is refused does not stop the others.
  const jobs = await Promise.all(
    all.map((each) =>
      (async () => jobOfTick(core.config, each))().catch((error: unknown) => {
        core.log.error({ schedule: each.name }, messageOf(error));
        return undefined;
      }),
    ),
  );
  const ticks = await core.commit((draft) => all.map((each, index) => tick(draft, each, jobs[index])));
  for (const [index, { name }] of all.entries()) await logDrops(core, name, ticks[index]?.drops);
  return Math.min(...ticks.map(({ nextAt }) => nextAt));
}

// Only the 1st, 2nd, 4th, 8th and so on, or a schedule that ticks every second would flood the log.
async function logDrops(core: QueueCore, name: string, drops: Drops | undefined): Promise<void> {
  if (!drops || !Number.isInteger(Math.log2(drops.count))) return;
  const { count, isStalled, message } = await explainDrops(core, name, drops);
  const { id, queue } = drops.lastJob;
  core.log[isStalled ? 'warn' : 'info']({ schedule: name, id, queue, dropped: count }, message);
}
