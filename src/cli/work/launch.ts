import type { Launch } from '../../supervisor/worker-process.js';
import type { ProcessArguments } from './worker-process.js';

// From before any config is loaded. Each process reads .env and runs the config itself, as the command does.
const STARTING_ENV = { ...process.env };

export function launchOf(args: ProcessArguments, name: string | undefined): Launch {
  const entry = new URL('worker-main.js', import.meta.url);
  return { entry, args: [JSON.stringify(args)], env: STARTING_ENV, name };
}
