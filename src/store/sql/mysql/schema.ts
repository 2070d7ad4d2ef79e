import type { Tables } from '../tables.js';

// Text is binary, because every collation takes some different strings for the same. The id is the primary key,
// because a duplicate in any other unique index locks a gap, and with it other people's dispatches. `scheduled`
// is the last state, because the search for due jobs can lock the entry behind them, which must not be a waiting
// job.
export function mysqlSchema(tables: Tables): Record<Exclude<keyof Tables, 'named'>, string> {
  return {
    jobs: `CREATE TABLE IF NOT EXISTS ${tables.jobs} (
  id VARBINARY(255) NOT NULL PRIMARY KEY,
  seq BIGINT NOT NULL AUTO_INCREMENT,
  queue VARBINARY(80) NOT NULL,
  state ENUM (
    'forgotten', 'completed', 'deleted', 'cancelled', 'failed', 'parked', 'running', 'waiting', 'scheduled'
  ) CHARACTER SET ascii NOT NULL,
  position BIGINT NOT NULL,
  job_rank BIGINT NOT NULL,
  job_at BIGINT NOT NULL,
  holder VARBINARY(190) NOT NULL,
  lot VARBINARY(190),
  revision BIGINT NOT NULL DEFAULT 0,
  remember_until BIGINT NOT NULL,
  ledger LONGBLOB NOT NULL,
  body LONGBLOB NOT NULL,
  KEY inserted (seq),
  KEY lists (state, queue, position, seq),
  KEY lots (lot, job_rank, seq)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC`,
    labels: `CREATE TABLE IF NOT EXISTS ${tables.labels} (
  label VARBINARY(190) NOT NULL,
  seq BIGINT NOT NULL,
  PRIMARY KEY (label, seq),
  KEY labelled (seq)
) ENGINE = InnoDB`,
    gates: `CREATE TABLE IF NOT EXISTS ${tables.gates} (
  gate VARBINARY(190) NOT NULL PRIMARY KEY,
  version VARBINARY(190) NOT NULL,
  state LONGBLOB NOT NULL,
  expires_at BIGINT,
  KEY expiring (expires_at)
) ENGINE = InnoDB`,
    leases: `CREATE TABLE IF NOT EXISTS ${tables.leases} (
  worker VARBINARY(190) NOT NULL PRIMARY KEY,
  expires_at BIGINT NOT NULL,
  retired TINYINT NOT NULL,
  info LONGBLOB NOT NULL
) ENGINE = InnoDB`,
    lanes: `CREATE TABLE IF NOT EXISTS ${tables.lanes} (
  worker VARBINARY(190) NOT NULL,
  lane INT NOT NULL,
  exchange BIGINT NOT NULL DEFAULT 0,
  conflict VARBINARY(16),
  PRIMARY KEY (worker, lane)
) ENGINE = InnoDB`,
    meta: `CREATE TABLE IF NOT EXISTS ${tables.meta} (
  id TINYINT NOT NULL PRIMARY KEY,
  format INT NOT NULL,
  wake_ups BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB`,
  };
}
