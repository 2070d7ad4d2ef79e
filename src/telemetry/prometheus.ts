import { AggregatorRegistry } from 'prom-client';
import { type Backlog, backlogsOf } from '../inspect/metrics/backlogs.js';
import { bucketOf, countOf, type Histogram } from '../inspect/metrics/histogram.js';
import type { Tally } from '../inspect/metrics/tally.js';
import { readTotals } from '../inspect/metrics/totals.js';
import type { QueueCore } from '../queue/core.js';
import type { Health } from './health.js';

const MOST_QUEUES = 250;
/** No queue can have this name. */
const OTHER_QUEUES = '(other)';
/** From 4 ms to 70 minutes. Each is the top of one of the counters' buckets, so the counts are exact. */
const BOUNDS_MS = Array.from({ length: 11 }, (_, index) => 4 ** (index + 1));
const STATES = ['scheduled', 'waiting', 'running', 'failed'] as const;

interface Sample {
  metricName?: string;
  labels: Record<string, string | number>;
  value: number;
}

/** In the form in which prom-client adds up the samples that share their labels. */
interface Metric {
  name: string;
  help: string;
  type: 'counter' | 'gauge' | 'histogram';
  aggregator: 'sum' | 'max';
  values: Sample[];
}

/** Without `core`, only what is known without the store. */
export async function prometheusText(health: Health, core: QueueCore | undefined): Promise<string> {
  const metrics = [
    gauge('store_up', 'Whether the store answers.', [{ labels: {}, value: Number(health.store) }]),
  ];
  if (health.ready !== undefined)
    metrics.push(
      gauge('processes_ready', 'Processes here that take jobs.', [{ labels: {}, value: health.ready }]),
    );
  if (core) metrics.push(...(await storeMetrics(core)));
  return AggregatorRegistry.aggregate([metrics]).metrics();
}

async function storeMetrics(core: QueueCore): Promise<Metric[]> {
  const totals = await readTotals(await core.store());
  const backlogs = await backlogsOf(core, { totals });
  const names = new Set([...totals.keys(), ...backlogs.map(({ name }) => name)]);
  const shown = new Set([...names].sort().slice(0, MOST_QUEUES));
  const labelOf = (name: string): string => (shown.has(name) ? name : OTHER_QUEUES);
  return [
    ...backlogMetrics(backlogs.map((backlog) => ({ ...backlog, name: labelOf(backlog.name) }))),
    ...tallyMetrics(Array.from(totals, ([name, { tally }]) => [labelOf(name), tally])),
  ];
}

function backlogMetrics(backlogs: readonly Backlog[]): Metric[] {
  const greatest = (name: string, help: string, of: (backlog: Backlog) => number): Metric => {
    const values = backlogs.map((backlog) => ({ labels: { queue: backlog.name }, value: of(backlog) }));
    return { ...gauge(name, help, values), aggregator: 'max' };
  };
  const jobs = backlogs.flatMap((backlog) =>
    STATES.map((state) => ({ labels: { queue: backlog.name, state }, value: backlog[state] })),
  );
  return [
    gauge('jobs', 'Jobs in the store.', jobs),
    greatest(
      'oldest_wait_seconds',
      'The longest that a job has been due.',
      (each) => each.oldestWaitMs / 1000,
    ),
    greatest('workers', 'Live workers that serve the queue.', (each) => each.workers),
    greatest('paused', 'Whether the queue is paused.', (each) => Number(each.paused)),
  ];
}

function tallyMetrics(tallies: readonly [string, Tally][]): Metric[] {
  const counter = (
    name: string,
    help: string,
    field: 'completed' | 'failed' | 'attempts' | 'errors',
  ): Metric => {
    const values = tallies.map(([queue, tally]) => ({ labels: { queue }, value: tally[field] }));
    return { ...gauge(name, help, values), type: 'counter' };
  };
  const histogram = (name: string, help: string, of: (tally: Tally) => [Histogram, number]): Metric => {
    const values = tallies.flatMap(([queue, tally]) => histogramSamples(name, queue, ...of(tally)));
    return { ...gauge(name, help, values), type: 'histogram' };
  };
  return [
    counter('jobs_completed_total', 'Jobs that completed.', 'completed'),
    counter('jobs_failed_total', 'Jobs that failed for good.', 'failed'),
    counter('attempts_total', 'Attempts that ended, however.', 'attempts'),
    counter('attempt_errors_total', 'Attempts that threw, timed out or crashed.', 'errors'),
    histogram('wait_seconds', 'From when a job was due until it started.', (each) => [
      each.waits,
      each.waitMs,
    ]),
    histogram('run_seconds', 'How long an attempt took.', (each) => [each.runs, each.runMs]),
  ];
}

function histogramSamples(name: string, queue: string, histogram: Histogram, sumMs: number): Sample[] {
  const sample = (suffix: string, value: number, labels: Sample['labels'] = {}): Sample => ({
    metricName: `dogged_${name}_${suffix}`,
    labels: { queue, ...labels },
    value,
  });
  return [
    ...BOUNDS_MS.map((ms) =>
      sample('bucket', countOf(histogram.slice(0, bucketOf(ms) + 1)), { le: ms / 1000 }),
    ),
    sample('bucket', countOf(histogram), { le: '+Inf' }),
    sample('sum', sumMs / 1000),
    sample('count', countOf(histogram)),
  ];
}

function gauge(name: string, help: string, values: Sample[]): Metric {
  return { name: `dogged_${name}`, help, type: 'gauge', aggregator: 'sum', values };
}
