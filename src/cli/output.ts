import { once } from 'node:events';
import { styleText } from 'node:util';
import Table from 'cli-table3';
import { readableJson } from './readable-json.js';
import { printable, printableLines } from './terminal.js';

const NO_BORDERS = Object.fromEntries(
  ['top', 'bottom']
    .flatMap((edge) => [edge, `${edge}-mid`, `${edge}-left`, `${edge}-right`])
    .concat('left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid', 'middle')
    .map((part) => [part, '']),
);

// The time that a table's layout takes grows with the square of its rows.
const ROWS_A_TABLE = 500;

export type Style = Parameters<typeof styleText>[0];
export type Cell = string | number | undefined | { text: string; style: Style };

/** For people. Users' text in it stays text. */
export function print(text: string): void {
  process.stdout.write(`${printableLines(text)}\n`);
}

/** Users' text in a colour, if the output is a terminal that wants one. */
export function styled(style: Style, text: string): string {
  return styleText(style, printable(text), { stream: process.stdout });
}

/** With no head, it is a list of labels and values. */
export function printTable(head: readonly string[], rows: readonly (readonly Cell[])[]): void {
  const style = { head: [], border: [], 'padding-left': 0, 'padding-right': 2 };
  for (let first = 0; first === 0 || first < rows.length; first += ROWS_A_TABLE) {
    const table = new Table({ head: head.map((title) => styled('bold', title)), chars: NO_BORDERS, style });
    for (const row of rows.slice(first, first + ROWS_A_TABLE)) table.push(row.map(textOf));
    process.stdout.write(`${table.toString().replace(/ +$/gm, '')}\n`);
  }
}

function textOf(cell: Cell): string {
  return typeof cell === 'object' ? styled(cell.style, cell.text) : printable(String(cell ?? ''));
}

/** One line of many. It resolves when the reader is ready for more, so a long listing needs little memory. */
export async function printLine(text: string): Promise<void> {
  if (process.stdout.write(`${printable(text)}\n`)) return;
  // It fails if a reader such as `head` has had enough.
  await once(process.stdout, 'drain').catch(() => process.exit());
}

export function printJson(value: unknown): Promise<void> {
  return printLine(readableJson(value));
}

/** For people, and not on standard output, which a program may be reading. */
export function remark(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}
