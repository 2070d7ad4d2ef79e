import type { Conflict, GateCheck } from '../../store.js';
import type { Plan } from '../plan.js';
import type { JobColumns } from '../records.js';
import { COMMIT_LIBRARIES } from './commit.js';
import { READ_JOBS } from './layout.js';
import { defineScript, lua } from './script.js';

export interface ExchangeInput {
  plan: Plan;
  worker: string;
  lane: string;
  number: string;
  guard: GateCheck;
  /** The wants, side by side. */
  queues: string[];
  shares: number[];
  limit: number;
}

/** Jobs that were claimed just now come without their claims. */
export type ExchangeReply = [...jobs: JobColumns, nextDueAt?: number] | Conflict | 'retired';

const CLAIMING = lua`
local PROMOTED_AT_ONCE = '1000'

local function firstDueAt(list)
  return tonumber(call('ZRANGE', list, '0', '0', 'WITHSCORES')[2]) or math.huge
end

-- Gives when the next of the queue's scheduled jobs is due.
local function promoteDue(queue)
  local list = listKey('scheduled', queue)
  local dueAt = firstDueAt(list)
  if dueAt > now then return dueAt end
  makeWaiting('scheduled', call('ZRANGEBYSCORE', list, '-inf', whole(now), 'LIMIT', '0', PROMOTED_AT_ONCE))
  return firstDueAt(list)
end

-- Adds up to count jobs to those taken, and gives how many it added.
local function claimFrom(queue, count, taken)
  local handles = takeFirst(listKey('waiting', queue), count)
  local places, claims = lookUp(PLACES, handles), {}
  local afterRevision = '\31running\31' .. input.worker .. FIELD .. queue .. FIELD .. whole(now)
  local firstClaim, before = '0' .. afterRevision, #taken.handles
  for index = 1, #handles do
    local place = places[index]
    claims[index] = place and string.match(place, '^%d+') .. afterRevision or firstClaim
    taken.handles[before + index], taken.places[before + index] = handles[index], place or ''
  end
  callWithPairs('HSET', CLAIMS, handles, claims)
  return #handles
end

-- One command tells which of the wanted queues are worth a visit, however many they are.
local function claim()
  local taken, room, nextDueAt = { handles = {}, places = {} }, input.limit, math.huge
  if room == 0 then return taken, nextDueAt end
  for index, from in ipairs(lookUp(QUEUES, input.queues, 'ZMSCORE')) do
    local dueAt = from and tonumber(from) or math.huge
    if dueAt <= now then
      local queue, count = input.queues[index], math.min(input.shares[index], room)
      dueAt = promoteDue(queue)
      local claimed = claimFrom(queue, count, taken)
      if claimed < count then call('ZADD', QUEUES, dueAt == math.huge and '+inf' or whole(dueAt), queue) end
      room = room - claimed
    end
    if dueAt < nextDueAt then nextDueAt = dueAt end
    if room == 0 then break end
  end
  return taken, nextDueAt
end

local function stillHeld(handleList)
  local handles = {}
  for handle in string.gmatch(handleList, '%d+') do
    local held = call('HGET', CLAIMS, handle)
    if held and holderAndQueueOf(held) == input.worker then table.insert(handles, handle) end
  end
  local jobs = describe(handles)
  table.insert(jobs, now)
  return jobs
end
`;

export const EXCHANGE = defineScript<ExchangeInput, ExchangeReply>(
  [...COMMIT_LIBRARIES, READ_JOBS, CLAIMING],
  lua`
  -- Input: an ExchangeInput and its plan's texts. Result: the claimed jobs and the next due time, or a refusal.
  local lanes = lanesKey(input.worker)
  local last = call('HGET', lanes, input.lane)
  if not last then return 'retired' end
  local lastNumber, answerFrom = string.match(last, '^(%d+)\31()')
  if input.number == lastNumber then
    local answer = string.sub(last, answerFrom)
    return string.match(answer, '^[%a_]+') or stillHeld(answer)
  end
  if tonumber(input.number) < tonumber(lastNumber) then return stillHeld('') end

  -- Every answer is recorded, also a conflict or no claim: a copy that the network held up must not do better.
  writeEvenIfFull()
  local conflict = not areAtVersions({ input.guard.key }, { input.guard.expected }) and 'stale_gate' or findConflict(input.plan)
  if conflict then
    call('HSET', lanes, input.lane, input.number .. FIELD .. conflict)
    return conflict
  end
  applyCommit(input.plan)
  local taken, nextDueAt = claim()
  local handleList = table.concat(taken.handles, ITEM)
  call('HSET', lanes, input.lane, input.number .. FIELD .. handleList)
  local records = lookUp(RECORDS, taken.handles)
  return { handleList, '', table.concat(taken.places, ITEM), records, nextDueAt < math.huge and nextDueAt or nil }
`,
);
