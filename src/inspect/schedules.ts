import {
  type Drops,
  holdsBack,
  type ScheduleState,
  scheduleGate,
  type Timetable,
} from '../gates/schedule.js';
import { openRecord } from '../job/record.js';
import type { QueueCore } from '../queue/core.js';
import { statesOf } from './gates.js';
import { waitVerdicts } from './why/waits.js';
import { counted } from './words.js';

export interface DroppedTicks {
  count: number;
  /** The last job waits for something that a person can mend, such as a queue that nobody serves. */
  isStalled: boolean;
  /** What the last job waits for, and the remedy. */
  message: string;
}

export interface ScheduleInfo {
  name: string;
  job: string;
  /** Its cron expression and zone, or its interval. */
  when: string;
  missed: 'once' | 'skip';
  overlap: 'skip' | 'allow';
  nextRuns: Date[];
  lastRunAt: Date | undefined;
  lastJobId: string | undefined;
  /** Set while it drops ticks because its last job has not ended. */
  dropped: DroppedTicks | undefined;
}

/** The schedules of the config, the one that runs next first. */
export async function schedulesOf(core: QueueCore, runs = 3): Promise<ScheduleInfo[]> {
  const store = await core.store();
  const { schedules } = core.config;
  const states = await statesOf<ScheduleState>(
    store,
    schedules.map(({ name }) => scheduleGate(name)),
  );
  const dropped: ScheduleInfo['dropped'][] = [];
  for (const [index, each] of schedules.entries()) dropped.push(await droppedBy(core, each, states[index]));
  const infos = schedules.map(({ name, call, when, missed, overlap, next }, index): ScheduleInfo => {
    const { lastRunAt, lastJobId } = states[index] ?? {};
    const nextRuns: Date[] = [];
    for (let time = next(store.now()); nextRuns.length < runs && Number.isFinite(time); time = next(time))
      nextRuns.push(new Date(time));
    return {
      name,
      job: call.job.name,
      when,
      missed,
      overlap,
      nextRuns,
      lastRunAt: lastRunAt === undefined ? undefined : new Date(lastRunAt),
      lastJobId,
      dropped: dropped[index],
    };
  });
  return infos.sort((one, other) => Number(one.nextRuns[0]) - Number(other.nextRuns[0]));
}

async function droppedBy(
  core: QueueCore,
  timetable: Timetable,
  state: ScheduleState | undefined,
): Promise<DroppedTicks | undefined> {
  if (!state?.dropped || !state.lastJobId) return undefined;
  const [lastJob] = await (await core.store()).get([state.lastJobId]);
  if (!holdsBack(timetable, lastJob)) return undefined;
  return explainDrops(core, timetable.name, { count: state.dropped, lastJob });
}

export async function explainDrops(
  core: QueueCore,
  name: string,
  { count, lastJob }: Drops,
): Promise<DroppedTicks> {
  const waits = await waitVerdicts(core, [openRecord(lastJob)], () => 'That job');
  const sentences = [
    `Schedule "${name}" has dropped ${counted(count, 'tick')}, because its last job, ${lastJob.id}, has not ended.`,
    ...waits.flatMap(({ text, advice }) => (advice ? [text, advice] : [text])),
  ];
  return { count, isStalled: waits.some(({ advice }) => advice), message: sentences.join(' ') };
}
