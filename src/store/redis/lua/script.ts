import { createHash } from 'node:crypto';

/** Its text is fixed, so the server caches it once. */
export interface LuaScript<Input, Result> {
  text: string;
  sha: string;
  /** For the compiler alone. */
  signature?: (input: Input) => Result;
}

/** Lua source, with its backslashes left as they are. */
export const lua = String.raw;

/** Wake-ups are published on the key prefix followed by this. */
export const WAKE_CHANNEL = 'wake';

/** Lua's unpack fails near 8,000 values. This is even, so it splits no pair. */
export const VALUES_A_COMMAND = 1000;

// KEYS[1] is the prefix of every key, and holds the namespace as its hash tag, so all keys share a Cluster slot.
// No key has that name. While the slot migrates, a Cluster therefore refuses every script before it starts,
// instead of failing one halfway at a key that has already left.
//
// There is no "#!lua" line: Redis 6.2 does not know it, and a full Redis 7 would refuse the script.
const PRELUDE = lua`
local prefix, call, time = KEYS[1], redis.call, redis.call('TIME')
local now = tonumber(ARGV[2]) or time[1] * 1000 + math.floor(time[2] / 1000)

-- Lua's own conversion keeps 14 digits.
local function whole(number)
  return string.format('%.0f', number)
end
`;

const TOOLS = lua`
local input = cjson.decode(ARGV[1])
local NONE, FIELD, ITEM = {}, '\31', '\30'
local CHUNK = ${VALUES_A_COMMAND}

local function callWithAll(command, key, values)
  for first = 1, #values, CHUNK do
    call(command, key, unpack(values, first, math.min(first + CHUNK - 1, #values)))
  end
end

-- One answer for each field, false where there is none.
local function lookUp(key, fields, command)
  local answers = NONE
  for first = 1, #fields, CHUNK do
    local some = call(command or 'HMGET', key, unpack(fields, first, math.min(first + CHUNK - 1, #fields)))
    if first == 1 then
      answers = some
    else
      for index = 1, #some do answers[first + index - 1] = some[index] end
    end
  end
  return answers
end

-- Calls with lefts[1], rights[1], lefts[2], rights[2] and so on.
local paired = {}
local function callWithPairs(command, key, lefts, rights)
  local count, size = #lefts, 0
  for index = 1, count do
    paired[size + 1] = lefts[index]
    paired[size + 2] = rights[index]
    size = size + 2
    if size == CHUNK or index == count then
      call(command, key, unpack(paired, 1, size))
      size = 0
    end
  end
end

-- A full Redis refuses a script only if its first write can grow memory. This write removes nothing.
local function writeEvenIfFull()
  call('DEL', prefix)
end
`;

/**
 * A script gets its input as JSON in ARGV[1], a stand-in for the time or '' in ARGV[2], and then any texts, which
 * Lua must not decode. It gives the time and its result. Redis undoes nothing, so it checks before it writes.
 */
export function defineScript<Input, Result>(libraries: string[], body: string): LuaScript<Input, Result> {
  return defineBareScript([TOOLS, ...libraries], body);
}

/** Without the tools, which cost a few microseconds to set up on every call. An input that is text comes as it is. */
export function defineBareScript<Input, Result>(libraries: string[], body: string): LuaScript<Input, Result> {
  const text = [PRELUDE, ...libraries, `local function main()${body}end`, 'return { now, main() }'].join(
    '\n',
  );
  return { text, sha: createHash('sha1').update(text).digest('hex') };
}
