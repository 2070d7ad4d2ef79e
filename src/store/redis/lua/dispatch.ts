import type { CommitResult } from '../../store.js';
import { DISPATCH_KEYS, NEW_JOBS } from './layout.js';
import { defineBareScript, lua } from './script.js';

/** What the commit script does for the commonest commit, in half the time. */
export const DISPATCH = defineBareScript<string, CommitResult>(
  [DISPATCH_KEYS, NEW_JOBS],
  lua`
  -- Input: a queue, a rank and perhaps an id that must be known, and as texts the records of waiting jobs.
  -- Result: 'applied' or a conflict.
  local queue, rank, behindId = string.match(ARGV[1], '(%S+) (%S+) (.*)')
  if behindId ~= '' and call('HEXISTS', IDS, behindId) == 0 then return 'stale_job' end
  local count, values, find, sub = #ARGV - 2, { '', '' }, string.find, string.sub
  local ids = {}
  for job = 1, count do
    local record = ARGV[2 + job]
    ids[job] = sub(record, 1, find(record, '\31', 1, true) - 1)
  end
  local known = call('HMGET', IDS, unpack(ids))
  for job = 1, count do
    if known[job] then return 'known_id' end
  end

  local handles = newHandles(count)
  for job = 1, count do values[2 * job - 1], values[2 * job] = ids[job], handles[job] end
  call('HSET', IDS, unpack(values))
  for job = 1, count do values[2 * job - 1] = rank end
  call('ZADD', listKey('waiting', queue), unpack(values))
  for job = 1, count do values[2 * job - 1], values[2 * job] = handles[job], ARGV[2 + job] end
  call('HSET', RECORDS, unpack(values))
  call('ZADD', QUEUES, 'LT', '-inf', queue)
  announce(queue)
  return 'applied'
`,
);
