import { inCleanContext } from '../../async-context.js';
import { tellSupervisor } from '../../supervisor/channel.js';
import { serve } from '../../supervisor/serve.js';
import type { Watchdog } from '../../worker/watchdog/watchdog.js';
import { describeError, exitWhenFlushed, reportError } from '../exit.js';
import { loadConfig } from '../load-config.js';
import { attachOutput, type OutputStyle } from './output.js';

export interface ProcessArguments {
  configFile: string;
  style: OutputStyle;
  /** For `doctor --probe`: of the config, only the store is used. */
  isProbe?: boolean;
}

export async function runWorkerProcess(watchdog: Watchdog): Promise<void> {
  const { configFile, style, isProbe } = JSON.parse(process.argv[2] as string) as ProcessArguments;
  let close: (() => Promise<void>) | undefined;
  try {
    const { core: own } = await loadConfig(configFile);
    const core = isProbe ? (await import('../../inspect/doctor/probe-jobs.js')).probeCore(own) : own;
    close = () => core.close();
    attachOutput(core, style);
    await inCleanContext(() => serve(core, watchdog));
  } catch (error) {
    await tellSupervisor({ type: 'cannot_start', message: describeError(error) });
  }
  await close?.().catch(reportError);
  await watchdog.stop();
  await exitWhenFlushed();
}
