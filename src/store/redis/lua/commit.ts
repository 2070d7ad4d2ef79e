import type { CommitResult } from '../../store.js';
import type { Plan } from '../plan.js';
import { KEYS, NEW_JOBS, REMOVALS } from './layout.js';
import { defineScript, lua } from './script.js';

const CHECKS = lua`
local function areAtVersions(keys, expected)
  local found = lookUp(GATE_VERSIONS, keys)
  for index = 1, #keys do
    if (found[index] or '') ~= expected[index] then return false end
  end
  return true
end

local function isAsSeen(group)
  local handles, fence = group.handles, group.fence
  local claims = lookUp(CLAIMS, handles)
  local places = group.from.state ~= 'running' and lookUp(PLACES, handles)
  local passed
  for index = 1, #handles do
    local found = claims[index]
    if places and not found then
      found = places[index] or (call('HEXISTS', RECORDS, handles[index]) == 1 and '0\31waiting\31\31')
    end
    -- Jobs that were claimed together share one claim.
    if found ~= passed then
      if not found or string.sub(found, 1, #fence) ~= fence then return false end
      passed = found
    end
  end
  return true
end

local function findConflict(plan)
  if plan.gates and not areAtVersions(plan.gates.checked, plan.gates.expected) then return 'stale_gate' end
  for _, group in ipairs(plan.moves or NONE) do
    if not isAsSeen(group) then return 'stale_job' end
  end
  for _, group in ipairs(plan.inserts or NONE) do
    local known = lookUp(IDS, group.ids)
    for index = 1, #known do
      if known[index] then return 'known_id' end
    end
  end
end
`;

const LISTS = lua`
local function lookAt(queue, from)
  call('ZADD', QUEUES, 'LT', from, queue)
end

local function leave(from, handles)
  if from.state == 'running' then return callWithAll('HDEL', CLAIMS, handles) end
  local list = listKey(from.state, from.queue)
  callWithAll('ZREM', list, handles)
  if from.state == 'parked' then callWithAll('ZREM', lotKey(from.holder), handles) end
  -- The next exchange finds out what is due first now.
  if from.state == 'scheduled' then lookAt(from.queue, '-inf') end
  if from.bytes > 0 then call('HINCRBY', BYTES, list, whole(-from.bytes)) end
end

local function enter(to, handles, isKnownQueue)
  local list = listKey(to.state, to.queue)
  if to.state ~= 'running' then callWithPairs('ZADD', list, to.positions, handles) end
  if to.state == 'parked' then callWithPairs('ZADD', lotKey(to.holder), to.ranks, handles) end
  if to.bytes > 0 then call('HINCRBY', BYTES, list, whole(to.bytes)) end
  if to.state == 'waiting' or to.state == 'scheduled' then
    lookAt(to.queue, '-inf')
  elseif not isKnownQueue then
    lookAt(to.queue, '+inf')
  end
end

-- Takes scheduled or parked jobs out of their lists, whichever queues they are in.
local function makeWaiting(state, handles)
  local places, queues = lookUp(PLACES, handles), {}
  for index, place in ipairs(places) do
    local revision, keptFrom, queue, rank = string.match(place, '^(%d+)\31%a+\31[^\31]*\31()([^\31]*)\31[^\31]*\31([^\31]*)')
    places[index] = revision .. '\31waiting\31\31' .. string.sub(place, keptFrom)
    queues[queue] = queues[queue] or { handles = {}, ranks = {} }
    table.insert(queues[queue].handles, handles[index])
    table.insert(queues[queue].ranks, rank)
  end
  callWithPairs('HSET', PLACES, handles, places)
  for queue, jobs in pairs(queues) do
    callWithAll('ZREM', listKey(state, queue), jobs.handles)
    callWithPairs('ZADD', listKey('waiting', queue), jobs.ranks, jobs.handles)
    lookAt(queue, '-inf')
  end
end

-- Removes and gives the first members of a sorted set. ZPOPMIN would print every score.
local function takeFirst(key, count)
  if count < 1 then return NONE end
  local members = call('ZRANGE', key, '0', whole(count - 1))
  if #members > 0 then call('ZREMRANGEBYRANK', key, '0', #members - 1) end
  return members
end
`;

const WRITES = lua`
local textsTaken = 2
local function takeTexts(count)
  local texts = {}
  for index = 1, count do texts[index] = ARGV[textsTaken + index] end
  textsTaken = textsTaken + count
  return texts
end

local function writeGates(gates)
  local zeros = {}
  for index = 1, #gates.added do zeros[index] = '0' end
  callWithPairs('HSET', GATE_STATES, gates.written, takeTexts(#gates.written))
  callWithPairs('HSET', GATE_VERSIONS, gates.written, gates.versions)
  callWithPairs('ZADD', GATE_KEYS, zeros, gates.added)
  callWithPairs('ZADD', GATE_EXPIRIES, gates.expiries, gates.expiring)
  callWithAll('ZREM', GATE_EXPIRIES, gates.lasting)
  removeGates(gates.removed)
end

local function wakeLots(wakes)
  local woken = {}
  for _, wake in ipairs(wakes) do
    for _, handle in ipairs(takeFirst(lotKey(wake.lot), wake.count)) do woken[#woken + 1] = handle end
  end
  makeWaiting('parked', woken)
end

local function move(group)
  local handles, to = group.handles, group.to
  leave(group.from, handles)
  if to.state == 'forgotten' then return forget(handles) end
  local places = takeTexts(#handles)
  callWithPairs('HSET', PLACES, handles, places)
  enter(to, handles, to.queue == group.from.queue)
  if to.state == 'running' then
    local claims = {}
    for index, place in ipairs(places) do
      claims[index] = string.match(place, '^%d+\31running\31[^\31]*\31[^\31]*\31[^\31]*')
    end
    callWithPairs('HSET', CLAIMS, handles, claims)
  end
end

local function replaceBody(handle)
  local allButBody = string.match(call('HGET', RECORDS, handle), '^.*\31')
  call('HSET', RECORDS, handle, allButBody .. takeTexts(1)[1])
end

local function insert(group)
  local handles = group.handles
  callWithPairs('HSET', IDS, group.ids, handles)
  callWithPairs('HSET', RECORDS, handles, takeTexts(#handles))
  if group.placed then callWithPairs('HSET', PLACES, handles, takeTexts(#handles)) end
  enter(group.to, handles, false)
  for label, indexes in pairs(group.labels) do
    local labelled = {}
    for turn, index in ipairs(indexes) do labelled[turn] = handles[index] end
    callWithPairs('ZADD', labelKey(label), labelled, labelled)
  end
end

local function applyCommit(plan)
  for _, group in ipairs(plan.inserts or NONE) do group.handles = newHandles(#group.ids) end
  if plan.gates then writeGates(plan.gates) end
  for _, group in ipairs(plan.moves or NONE) do move(group) end
  for _, handle in ipairs(plan.newBodies or NONE) do replaceBody(handle) end
  for _, group in ipairs(plan.inserts or NONE) do insert(group) end
  if plan.wakes then wakeLots(plan.wakes) end
  if plan.announce then announce(plan.announce) end
end
`;

export const COMMIT_LIBRARIES = [KEYS, NEW_JOBS, REMOVALS, CHECKS, LISTS, WRITES];

export const COMMIT = defineScript<Plan, CommitResult>(
  COMMIT_LIBRARIES,
  lua`
  -- Input: a Plan and its texts. Result: 'applied' or a conflict.
  local conflict = findConflict(input)
  if conflict then return conflict end
  -- So a full Redis refuses new jobs, and nothing else.
  if not input.inserts then writeEvenIfFull() end
  applyCommit(input)
  return 'applied'
`,
);
