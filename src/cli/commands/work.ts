import { relative } from 'node:path';
import { type Command, Option } from 'commander';
import { DoggedError, messageOf } from '../../errors.js';
import { required, textMatching, wholeNumber } from '../../job/checks.js';
import { duration, formatDuration } from '../../job/duration.js';
import type { Logger } from '../../queue/logger.js';
import { projectRoot } from '../../queue/project-root.js';
import { Supervisor } from '../../supervisor/supervisor.js';
import { checkWorkOptions, type WorkerRequest } from '../../worker/request.js';
import { LONGEST_TIMER_MS } from '../../worker/timeouts.js';
import { findConfig } from '../find-config.js';
import { asDuration, asDurations, asList, asNumber } from '../flags.js';
import { launchOf } from '../work/launch.js';
import type { OutputStyle } from '../work/output.js';

/** npm and a terminal each pass on one Ctrl-C, and that is not the user asking twice. */
const SAME_SIGNAL_WITHIN_MS = 100;

interface WorkFlags {
  queue?: string[];
  processes?: unknown;
  maxTime?: string;
  memory?: unknown;
  once?: boolean;
  metricsPort?: unknown;
  metricsHost?: string;
  watch?: boolean;
  json?: boolean;
  pretty?: boolean;
  quiet?: boolean;
}

export function addCommand(program: Command): void {
  program
    .command('work')
    .alias('queue:work')
    .description('run jobs, in supervised worker processes')
    .option(
      '--queue <names>',
      'in order of priority (high,low) or with weights (high:3,low:1); default: all that the jobs name',
      asList,
    )
    .option('--concurrency <count>', 'jobs at a time in each process (default: 10)', asNumber)
    .option('--processes <count>', 'worker processes (default: 1)', asNumber)
    .option('--tries <count>', 'for jobs that set none; 0 is unlimited', asNumber)
    .option('--backoff <durations>', 'for jobs that set none: 10, or 10,30,2m', asDurations)
    .option('--timeout <duration>', 'for jobs that set none; 0 is none', asDuration)
    .addOption(
      new Option('--once', 'take one job, and exit').conflicts(['processes', 'concurrency', 'maxJobs']),
    )
    .option('--stop-when-empty', 'exit when no job is due')
    .option('--max-jobs <count>', 'exit after each process has taken this many jobs', asNumber)
    .option('--max-time <duration>', 'exit after this long, once the running jobs have ended', asDuration)
    .option('--memory <megabytes>', 'replace a process that uses more after a job', asNumber)
    .option('--grace <duration>', 'how long running jobs get after SIGTERM (default: 25)', asDuration)
    .option('--rest <duration>', 'pause after each job', asDuration)
    .option('--sleep <duration>', 'the poll behind the wake-ups (default: 1)', asDuration)
    .option('--name <name>', "begins each worker's id (default: the host's name)")
    .option('--metrics-port <port>', 'serve /metrics and /health', asNumber)
    .option('--metrics-host <address>', 'where to serve them (default: 127.0.0.1)')
    .option('--watch', 'load the new code when a source file changes')
    .option('--json', 'print JSON lines, as in a pipe')
    .option('--pretty', 'print lines for people, as on a terminal')
    .option('--quiet', 'print no line for each attempt')
    .action(work);
}

async function work(flags: WorkFlags, command: Command): Promise<void> {
  const {
    queue: queues,
    processes = 1,
    maxTime = 0,
    memory = 0,
    once,
    metricsPort,
    metricsHost,
    watch = false,
    json,
    pretty,
    quiet = false,
    ...options
  } = flags;
  const justOne = once && { concurrency: 1, maxJobs: 1, stopWhenEmpty: true };
  const request = requestOf({ ...options, queues, ...justOne });
  const timeLimit = duration(maxTime, 'dogged work: --max-time');
  const style = { forPeople: pretty ?? (process.stdout.isTTY && !json), quiet };
  const configFile = findConfig(command);
  const log = loggerLoadedMeanwhile(style);

  // The port is taken first, so that no job starts if it cannot be had.
  const stopServing = await serveMetrics(metricsPort, metricsHost, () => supervisor.processes, log);

  const supervisor: Supervisor = new Supervisor(
    {
      launch: launchOf({ configFile, style }, request.name),
      request,
      processes: wholeNumber(1, 1024)(processes, 'dogged work: --processes'),
      memoryLimit: wholeNumber(0)(memory, 'dogged work: --memory') * 2 ** 20,
      outlivesBadCode: watch,
    },
    log,
  );
  stopOnSignals(supervisor, request.grace, log);
  // Counted from when there is a worker, so that even a short run takes jobs.
  if (timeLimit > 0)
    void supervisor.ready.then(() =>
      setTimeout(() => supervisor.stop(), Math.min(timeLimit, LONGEST_TIMER_MS)),
    );
  await Promise.all([
    supervisor.ended,
    watch && reloadOnChange(supervisor, projectRoot(configFile), log),
  ]).finally(stopServing);
}

async function serveMetrics(
  port: unknown,
  host: string | undefined,
  processes: () => Supervisor['processes'],
  log: Logger,
): Promise<(() => Promise<void>) | undefined> {
  if (port === undefined && host === undefined) return undefined;
  const subject = 'dogged work: --metrics-port';
  // Node would take an empty host for every address.
  const hostName = textMatching(/^\S+$/, 'Use an address of this machine, or 0.0.0.0 for all.');
  const address = {
    port: wholeNumber(0, 65_535)(required(port, subject, '--metrics-port 9464'), subject),
    host: hostName(host ?? '127.0.0.1', 'dogged work: --metrics-host'),
  };
  const { serveForSupervisor } = await import('../../telemetry/supervisor-endpoint.js');
  return serveForSupervisor(address, processes, log);
}

/** The library's checks, with each option named as its flag. */
function requestOf(options: object): WorkerRequest {
  try {
    return checkWorkOptions('dogged work', options);
  } catch (error) {
    const flagOf = (name: string): string =>
      name === 'queues' ? '--queue' : `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
    throw new DoggedError('invalid_option', messageOf(error).replace(/(?<=^dogged work: )\w+/, flagOf));
  }
}

// The first worker process need not wait for it. Records keep their order.
function loggerLoadedMeanwhile(style: OutputStyle): Logger {
  const loading = import('../work/output.js').then(({ loggerFor }) => loggerFor(style));
  const method = (level: keyof Logger) => (fields: object, message?: string) =>
    void loading.then((logger) => logger[level](fields, message));
  return { debug: method('debug'), info: method('info'), warn: method('warn'), error: method('error') };
}

// Process 1 of a container ignores a signal that it has no handler for.
function stopOnSignals(supervisor: Supervisor, grace: number, log: Logger): void {
  let firstAt: number | undefined;
  function onSignal(signal: NodeJS.Signals): void {
    if (firstAt === undefined) {
      firstAt = performance.now();
      supervisor.stop(grace);
      log.info(
        {},
        `${signal}: running jobs have ${formatDuration(grace)} to end. A second signal stops them at once.`,
      );
    } else if (performance.now() - firstAt > SAME_SIGNAL_WITHIN_MS) {
      supervisor.stopNow();
    }
  }
  process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
}

async function reloadOnChange(supervisor: Supervisor, root: string, log: Logger): Promise<void> {
  const { watchSources } = await import('../../supervisor/watch-files.js');
  await watchSources(root, (file) => {
    log.info({}, `${relative(root, file)} has changed. Loading the new code.`);
    supervisor.reload();
  });
}
