import { withFormat } from '../../format.js';
import { lua, WAKE_CHANNEL } from './script.js';

/** The keys that every new job touches. ../records.ts describes a record, a place and a claim. */
export const DISPATCH_KEYS = lua`
local META = prefix .. 'meta'       -- hash: format, lastHandle
local IDS = prefix .. 'ids'         -- hash: id -> handle
local RECORDS = prefix .. 'records' -- hash: handle -> record
-- Sorted set: every queue, by the first moment at which it may have a job to claim. It is never too late.
local QUEUES = prefix .. 'queues'
-- Sorted set of handles. Handles rise and have one length, so ties stand in order of insertion.
local function listKey(state, queue) return prefix .. state .. ':' .. queue end
`;

/** Those, and the keys that every exchange touches. */
export const EXCHANGE_KEYS = lua`${DISPATCH_KEYS}
local PLACES = prefix .. 'places'               -- hash: handle -> place
local CLAIMS = prefix .. 'claims'               -- hash: handle -> claim
local BYTES = prefix .. 'bytes'                 -- hash: key of a history list -> its weight
local GATE_VERSIONS = prefix .. '${withFormat('gate-versions')}' -- hash
-- Hash: lane -> the number of its last exchange, and its conflict or claimed handles. A retired worker has none.
local function lanesKey(worker) return prefix .. 'lanes:' .. worker end
`;

export const KEYS = lua`${EXCHANGE_KEYS}
local FORGOTTEN = prefix .. 'forgotten'         -- sorted set: ids, by how long they must be remembered
local GATE_STATES = prefix .. 'gate-states'     -- hash
local GATE_KEYS = prefix .. 'gate-keys'         -- sorted set, in byte order
local GATE_EXPIRIES = prefix .. 'gate-expiries' -- sorted set

local function lotKey(lot) return prefix .. 'lot:' .. lot end         -- sorted set of handles
local function labelKey(label) return prefix .. 'label:' .. label end -- sorted set of handles
`;

export const NEW_JOBS = lua`
-- Handles start from the time in microseconds, so none is given twice even if a failover loses the last writes.
-- A full Redis refuses this if it is the script's first write.
local function newHandles(count)
  local last = math.max(tonumber(call('HGET', META, 'lastHandle')) or 0, time[1] * 1000000 + time[2])
  local handles, tens = {}, nil
  for index = 1, count do
    -- Printing a large number is slow, so that is done once for ten.
    local digit = (last + index) % 10
    if digit == 0 or index == 1 then tens = whole((last + index - digit) / 10) end
    handles[index] = tens .. string.char(48 + digit)
  end
  call('HSET', META, 'lastHandle', handles[count])
  return handles
end

-- A user who may not publish loses only the hint.
local function announce(message)
  redis.pcall('PUBLISH', prefix .. '${WAKE_CHANNEL}', message)
end
`;

export const READ_JOBS = lua`
local function joined(values)
  for index = 1, #values do values[index] = values[index] or '' end
  return table.concat(values, ITEM)
end

-- Gives JobColumns.
local function describe(handles)
  return {
    joined(handles), joined(lookUp(CLAIMS, handles)), joined(lookUp(PLACES, handles)), lookUp(RECORDS, handles),
  }
end

local function holderAndQueueOf(claim)
  return string.match(claim, '^%d+\31running\31([^\31]*)\31([^\31]*)')
end
`;

export const REMOVALS = lua`
-- For jobs that stand in no list any more. Only their ids are left. The records spare it reading them again.
local function forget(handles, records)
  local ids, rememberUntils = {}, {}
  for index, record in ipairs(records or lookUp(RECORDS, handles)) do
    local id, rememberUntil, labels = string.match(record, '^([^\31]*)\31([^\31]*)\31([^\31]*)')
    ids[index], rememberUntils[index] = id, rememberUntil
    if labels ~= '' then
      for label in string.gmatch(labels, '[^ ]+') do call('ZREM', labelKey(label), handles[index]) end
    end
  end
  callWithAll('HDEL', RECORDS, handles)
  callWithAll('HDEL', PLACES, handles)
  callWithPairs('ZADD', FORGOTTEN, rememberUntils, ids)
end

local function removeGates(keys)
  callWithAll('HDEL', GATE_VERSIONS, keys)
  callWithAll('HDEL', GATE_STATES, keys)
  callWithAll('ZREM', GATE_KEYS, keys)
  callWithAll('ZREM', GATE_EXPIRIES, keys)
end
`;
