import { numbered, type SqlDialect, type SqlValue } from '../connection.js';
import { hex, withValues } from '../mysql/literals.js';

export interface Statement {
  sql: string;
  values: readonly SqlValue[];
}

/** The statement as the dialect's clients take it. */
export function statementFor(dialect: SqlDialect, sql: string, values: readonly SqlValue[] = []): Statement {
  if (dialect === 'sqlite') return { sql, values };
  // mysql2 would write the values into the text too, but by the application's settings.
  if (dialect === 'mysql')
    return { sql: withValues(sql, values, (text) => `_utf8mb4 ${hex(text)}`), values: [] };
  return { sql: numbered(sql), values };
}
