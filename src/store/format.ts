/** The version of what Dogged stores: tables, routines, keys, bodies, ledgers and gate states. */
export const FORMAT = 2;

/**
 * A name that changes with each format. Gates have such a name, so a process of an older version that is still
 * connected gets an error where it would misread shared state.
 */
export function withFormat(name: string): string {
  return `${name}${FORMAT}`;
}
