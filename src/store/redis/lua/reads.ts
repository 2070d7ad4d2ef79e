import { HISTORY_START, type ListSize, type Scan, type StoredJob } from '../../store.js';
import type { JobColumns } from '../records.js';
import { KEYS, READ_JOBS } from './layout.js';
import { defineScript, lua } from './script.js';

export type GateRow = [key: string, version: string, state: string];
type SizeRow = [queue: string, state: ListSize['state'], count: number, due: number, bytes: number];

export const GET = defineScript<object, [jobs: JobColumns, forgotten: [id: string, handle: string][]]>(
  [KEYS, READ_JOBS],
  lua`
  -- Input: ids, as texts. Result: the jobs, and the ids that are only remembered.
  local handles, forgotten = {}, {}
  for index = 3, #ARGV do
    local id = ARGV[index]
    local handle = call('HGET', IDS, id)
    if handle and call('HEXISTS', RECORDS, handle) == 1 then
      table.insert(handles, handle)
    elseif handle then
      table.insert(forgotten, { id, handle })
    end
  end
  return { describe(handles), forgotten }
`,
);

export const SCAN = defineScript<Scan, JobColumns>(
  [KEYS, READ_JOBS],
  lua`
  -- Input: a Scan. Result: the jobs.
  local list, after = listKey(input.state, input.queue), input.after

  local function countBelow(position)
    return call('ZCOUNT', list, '-inf', '(' .. whole(position))
  end

  -- A binary search, because a million jobs can share one position.
  local function countBefore(position, handle)
    local low, high = countBelow(position), countBelow(position + 1)
    while low < high do
      local middle = math.floor((low + high) / 2)
      local found = call('ZRANGE', list, whole(middle), whole(middle))[1]
      if tonumber(found) < handle then low = middle + 1 else high = middle end
    end
    return low
  end

  -- The page runs from index first up to, but not including, index beyond.
  local first = input.min and countBelow(input.min) or 0
  local beyond = input.max and countBelow(input.max + 1) or call('ZCARD', list)
  if input.descending then
    if after then beyond = math.min(beyond, countBefore(after.position, tonumber(after.handle))) end
    first = math.max(first, beyond - input.limit)
  else
    if after then first = math.max(first, countBefore(after.position, after.handle + 1)) end
    beyond = math.min(beyond, first + input.limit)
  end
  if first >= beyond then return describe({}) end
  if input.descending then return describe(call('ZREVRANGE', list, whole(-beyond), whole(-first - 1))) end
  return describe(call('ZRANGE', list, whole(first), whole(beyond - 1)))
`,
);

export const LABELLED = defineScript<
  { label: string; limit: number; after?: StoredJob['handle']; ascending?: boolean },
  JobColumns
>(
  [KEYS, READ_JOBS],
  lua`
  -- Input: label, limit, after, ascending. Result: the jobs, in the order of their insertion or against it.
  local command, from, to = 'ZREVRANGEBYSCORE', '+inf', '-inf'
  if input.ascending then command, from, to = 'ZRANGEBYSCORE', '-inf', '+inf' end
  if input.after then from = '(' .. whole(input.after) end
  return describe(call(command, labelKey(input.label), from, to, 'LIMIT', '0', whole(input.limit)))
`,
);

export const RUNNING = defineScript<{ worker?: string }, JobColumns>(
  [KEYS, READ_JOBS],
  lua`
  -- Input: a worker, or none for all. Result: the jobs. There are only as many claims as the workers have slots.
  local claims, handles = call('HGETALL', CLAIMS), {}
  for index = 1, #claims, 2 do
    local handle, claim = claims[index], claims[index + 1]
    if not input.worker or holderAndQueueOf(claim) == input.worker then table.insert(handles, handle) end
  end
  return describe(handles)
`,
);

export const QUEUES = defineScript<object, string[]>(
  [KEYS],
  lua`
  -- No input. Result: every queue that ever had a job.
  return call('ZRANGE', QUEUES, '0', '-1')
`,
);

export const SIZES = defineScript<{ queues: string[]; states: readonly string[]; kept: boolean }, SizeRow[]>(
  [KEYS, READ_JOBS],
  lua`
  -- Input: queues, states, and whether kept jobs count. Result: a SizeRow for each list that is not empty.
  local function countRunning()
    local counts = {}
    for _, claim in ipairs(call('HVALS', CLAIMS)) do
      local _, queue = holderAndQueueOf(claim)
      counts[queue] = (counts[queue] or 0) + 1
    end
    return counts
  end

  local rows = {}
  for _, state in ipairs(input.states) do
    local running = state == 'running' and countRunning()
    for _, queue in ipairs(input.queues) do
      local list = listKey(state, queue)
      local count = running and (running[queue] or 0) or call('ZCARD', list)
      -- A waiting job of a high priority stands as low as a kept one.
      if not input.kept and state ~= 'waiting' then
        count = count - call('ZCOUNT', list, '-inf', '(${String(HISTORY_START)}')
      end
      if count > 0 then
        local due = state == 'scheduled' and call('ZCOUNT', list, '-inf', whole(now)) or 0
        table.insert(rows, { queue, state, count, due, tonumber(call('HGET', BYTES, list)) or 0 })
      end
    end
  end
  return rows
`,
);

const READ_GATES = lua`
local function describeGates(keys)
  local versions, states, rows = lookUp(GATE_VERSIONS, keys), lookUp(GATE_STATES, keys), {}
  for index, key in ipairs(keys) do
    if versions[index] then table.insert(rows, { key, versions[index], states[index] }) end
  end
  return rows
end
`;

export const GATES = defineScript<{ keys: readonly string[] }, GateRow[]>(
  [KEYS, READ_GATES],
  lua`
  -- Input: keys. Result: a GateRow for each that exists.
  return describeGates(input.keys)
`,
);

export const SCAN_GATES = defineScript<{ lowest: string; highest: string; limit: number }, GateRow[]>(
  [KEYS, READ_GATES],
  lua`
  -- Input: two bounds as ZRANGEBYLEX takes them, limit. Result: GateRows, in order.
  return describeGates(call('ZRANGEBYLEX', GATE_KEYS, input.lowest, input.highest, 'LIMIT', '0', whole(input.limit)))
`,
);
