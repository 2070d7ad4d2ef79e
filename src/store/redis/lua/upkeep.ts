import { HISTORY_START, type Trim } from '../../store.js';
import { KEYS, REMOVALS } from './layout.js';
import { defineScript, lua } from './script.js';

export const TRIM = defineScript<Trim, number>(
  [KEYS, REMOVALS],
  lua`
  -- Input: a Trim. Result: how many jobs it forgot.
  local function isPinned(record)
    for label in string.gmatch(string.match(record, '^[^\31]*\31[^\31]*\31([^\31]*)'), '[^ ]+') do
      if call('HEXISTS', GATE_VERSIONS, label) == 1 then return true end
    end
    return false
  end

  local list, start = listKey(input.state, input.queue), '${String(HISTORY_START)}'
  local oldest = call('ZRANGEBYSCORE', list, start, whole(input.endedBy), 'LIMIT', '0', whole(input.limit))
  local handles, records = {}, {}
  for index, record in ipairs(lookUp(RECORDS, oldest)) do
    if not isPinned(record) then
      handles[#handles + 1] = oldest[index]
      records[#handles] = record
    end
  end
  if #handles == 0 then return 0 end
  local bytes = 0
  for _, place in ipairs(lookUp(PLACES, handles)) do
    bytes = bytes + string.match(place, '^%d+\31%a+\31[^\31]*\31[^\31]*\31[^\31]*\31[^\31]*\31(%d+)')
  end
  writeEvenIfFull()
  callWithAll('ZREM', list, handles)
  if bytes > 0 then call('HINCRBY', BYTES, list, whole(-bytes)) end
  forget(handles, records)
  return #handles
`,
);

export const SWEEP = defineScript<{ limit: number }, number>(
  [KEYS, REMOVALS],
  lua`
  -- Input: limit. Result: how many ids or gates it removed, whichever is more.
  local function expired(key)
    return call('ZRANGEBYSCORE', key, '-inf', whole(now), 'LIMIT', '0', whole(input.limit))
  end
  local ids, gates = expired(FORGOTTEN), expired(GATE_EXPIRIES)
  callWithAll('HDEL', IDS, ids)
  callWithAll('ZREM', FORGOTTEN, ids)
  removeGates(gates)
  return math.max(#ids, #gates)
`,
);
