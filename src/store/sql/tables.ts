import { withFormat } from '../format.js';
import type { SqlDialect } from './connection.js';

/** Quoted names. Each namespace has tables of its own. */
export interface Tables {
  /** A table, or a view of narrower ones, with the columns of `JOB_COLUMNS` and `position`. */
  jobs: string;
  /** label, seq */
  labels: string;
  /** gate, version, state, expires_at */
  gates: string;
  /** worker, expires_at, retired, info */
  leases: string;
  /** worker, lane, exchange: the last exchange applied. A worker with no row here is fenced off. */
  lanes: string;
  /** format */
  meta: string;
  /** Any other table, index or function. A name has no underscore, so two namespaces cannot make the same. */
  named: (name: string) => string;
}

export function tablesOf(dialect: SqlDialect, namespace: string): Tables {
  const quote = dialect === 'mysql' ? '`' : '"';
  const prefix = namespace === 'default' ? 'dogged' : `dogged_${namespace}`;
  const named = (name: string): string => `${quote}${prefix}_${name}${quote}`;
  return {
    jobs: named('jobs'),
    labels: named('labels'),
    gates: named(withFormat('gates')),
    leases: named('leases'),
    lanes: named('lanes'),
    meta: named('meta'),
    named,
  };
}

export function unquoted(name: string): string {
  return name.slice(1, -1);
}
