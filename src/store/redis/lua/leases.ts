import type { WorkerRecord } from '../../store.js';
import { KEYS } from './layout.js';
import { defineScript, lua } from './script.js';

type Flag = 0 | 1;
type WorkerRow = [id: string, expiresAt: number, retired: Flag, info: string];

export function workerOf([id, expiresAt, retired, info]: WorkerRow): WorkerRecord {
  return { id, expiresAt, retired: retired === 1, info };
}

export const LEASES = lua`
local LEASES = prefix .. 'leases'   -- hash: worker -> when its lease ends
local WORKERS = prefix .. 'workers' -- hash: worker -> info

local function isRetired(worker)
  return call('EXISTS', lanesKey(worker)) == 0
end

local function renew()
  if isRetired(input.worker) then return 0 end
  call('HSET', LEASES, input.worker, whole(now + input.leaseMs))
  return 1
end
`;

export const REGISTER = defineScript<{ worker: string; leaseMs: number; info: string; lanes: number }, Flag>(
  [KEYS, LEASES],
  lua`
  -- Input: worker, leaseMs, info, lanes. Result: 1, or 0 if it is retired.
  writeEvenIfFull()
  if call('HSETNX', WORKERS, input.worker, input.info) == 1 then
    for lane = 0, input.lanes - 1 do call('HSET', lanesKey(input.worker), lane, '0' .. FIELD) end
  end
  return renew()
`,
);

export const RENEW = defineScript<{ worker: string; leaseMs: number }, Flag>(
  [KEYS, LEASES],
  lua`
  -- Input: worker, leaseMs. Result: 1, or 0 if it is retired or unknown.
  writeEvenIfFull()
  return renew()
`,
);

export const WORKERS = defineScript<object, WorkerRow[]>(
  [KEYS, LEASES],
  lua`
  -- No input. Result: a WorkerRow for each worker.
  local leases, rows = call('HGETALL', LEASES), {}
  for index = 1, #leases, 2 do
    local worker, expiresAt = leases[index], tonumber(leases[index + 1])
    table.insert(rows, { worker, expiresAt, isRetired(worker) and 1 or 0, call('HGET', WORKERS, worker) })
  end
  return rows
`,
);

export const RETIRE = defineScript<{ worker: string; when: 'now' | 'if_expired' }, Flag>(
  [KEYS, LEASES],
  lua`
  -- Input: worker, when. Result: 1 if it is now retired or unknown.
  local expiresAt = tonumber(call('HGET', LEASES, input.worker)) or now
  if input.when == 'now' or expiresAt <= now then call('DEL', lanesKey(input.worker)) end
  return isRetired(input.worker) and 1 or 0
`,
);

export const UNREGISTER = defineScript<{ worker: string }, undefined>(
  [KEYS, LEASES],
  lua`
  -- Input: worker. No result.
  call('DEL', lanesKey(input.worker))
  call('HDEL', LEASES, input.worker)
  call('HDEL', WORKERS, input.worker)
`,
);
