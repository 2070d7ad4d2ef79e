import type { Command } from 'commander';
import { clearQueue } from '../../inspect/clear.js';
import { counted } from '../../inspect/words.js';
import { chosenQueue } from '../chosen-queue.js';
import { confirm } from '../confirm.js';
import { print } from '../output.js';
import { withQueue } from '../with-queue.js';

export function addCommand(program: Command): void {
  program
    .command('clear')
    .alias('queue:clear')
    .description('cancel the waiting and scheduled jobs of a queue')
    .option('--queue <name>', 'the queue to clear (default: the default queue)')
    .option('--force', 'do not ask first')
    .action(({ queue, force }: { queue?: string; force?: boolean }, command: Command) =>
      withQueue(command, async ({ core }) => {
        const { name, stats, hint } = await chosenQueue(core, queue);
        const count = stats ? stats.waiting + stats.scheduled : 0;
        if (count === 0) return print(`The queue "${name}" has nothing to clear.${hint}`);
        await confirm(`Cancel ${counted(count, 'job')} of the queue "${name}"?`, force);
        print(`Cancelled ${counted(await clearQueue(core, name), 'job')} of the queue "${name}".`);
      }),
    );
}
