import type { ExchangeReply } from './exchange.js';
import { EXCHANGE_KEYS } from './layout.js';
import { defineBareScript, lua } from './script.js';

/**
 * What the exchange script does for the commonest exchange, in two thirds of the time. At anything unusual (a repeat, a
 * conflict, a job that has fallen due) it writes nothing, and leaves the exchange to that script.
 */
export const PLAIN_EXCHANGE = defineBareScript<string, ExchangeReply | null>(
  [EXCHANGE_KEYS],
  lua`
  -- Input: the words that are matched below, and then each ended job's handle and time. Their places are the texts.
  -- Result: the claimed jobs and the next due time, or nothing.
  local input, match = ARGV[1], string.match
  local worker, lane, number, guardKey, guardVersion, wanted, lastIndex, readTo =
    match(input, '^(%S+) (%d+) (%d+) (%S+) (%S*) (%S*) (%S+) ()')

  local lanes = lanesKey(worker)
  local last = call('HGET', lanes, lane)
  if not last or tonumber(match(last, '^%d+')) >= tonumber(number) then return false end
  if (call('HGET', GATE_VERSIONS, guardKey) or '') ~= guardVersion then return false end
  local dueAt = wanted ~= '' and tonumber(call('ZRANGE', listKey('scheduled', wanted), '0', '0', 'WITHSCORES')[2]) or nil
  if dueAt and dueAt <= now then return false end

  -- The first write removes, so that a full Redis does not refuse the script.
  local ended, values = #ARGV - 2, { '', '' }
  if ended == 0 then
    call('DEL', prefix)
  else
    local fence, state, queue, weight, jobsFrom = match(input, '^(%S+) (%S+) (%S+) (%d+)()', readTo)
    local handles = { '' }
    for job = 1, ended do
      values[2 * job], values[2 * job - 1], jobsFrom = match(input, '^ (%d+) (%S+)()', jobsFrom)
      handles[job] = values[2 * job]
    end
    local claims, passed = call('HMGET', CLAIMS, unpack(handles)), nil
    for job = 1, ended do
      local claim = claims[job]
      if claim ~= passed and (not claim or string.sub(claim, 1, #fence) ~= fence) then return false end
      passed = claim
    end
    local list = listKey(state, queue)
    call('HDEL', CLAIMS, unpack(handles))
    call('ZADD', list, unpack(values))
    for job = 1, ended do values[2 * job - 1], values[2 * job] = handles[job], ARGV[2 + job] end
    call('HSET', PLACES, unpack(values))
    if weight ~= '0' then call('HINCRBY', BYTES, list, weight) end
  end

  local waiting = listKey('waiting', wanted)
  local handles = wanted ~= '' and call('ZRANGE', waiting, '0', lastIndex) or {}
  local handleList = table.concat(handles, '\30')
  call('HSET', lanes, lane, number .. '\31' .. handleList)
  if #handles == 0 then return { '', '', '', handles, dueAt } end

  call('ZREMRANGEBYRANK', waiting, '0', lastIndex)
  local places = call('HMGET', PLACES, unpack(handles))
  local afterRevision = '\31running\31' .. worker .. '\31' .. wanted .. '\31' .. whole(now)
  local firstClaim = '0' .. afterRevision
  for job = 1, #handles do
    local place = places[job]
    values[2 * job - 1], values[2 * job] = handles[job], place and match(place, '^%d+') .. afterRevision or firstClaim
    places[job] = place or ''
  end
  call('HSET', CLAIMS, unpack(values, 1, 2 * #handles))
  return { handleList, '', table.concat(places, '\30'), call('HMGET', RECORDS, unpack(handles)), dueAt }
`,
);
