import { join } from 'node:path';

/** The built `dogged`. */
export const COMMAND = join(import.meta.dirname, '../../dist/cli/main.js');
