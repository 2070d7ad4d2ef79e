import { FORMAT } from '../../format.js';
import { KEYS } from './layout.js';
import { LEASES } from './leases.js';
import { defineScript, lua } from './script.js';

export const STAMP_FORMAT = defineScript<object, number>(
  [KEYS],
  lua`
  -- No input. Result: the format of the namespace, which is this version's if it is new.
  local found = call('HGET', META, 'format')
  if found then return tonumber(found) end
  writeEvenIfFull()
  call('HSET', META, 'format', ${FORMAT})
  return ${FORMAT}
`,
);

export const FROM_FORMAT_1 = defineScript<object, 'done' | 'has_workers'>(
  [KEYS, LEASES],
  lua`
  -- No input. Result: 'done', also if another process did it, or 'has_workers'.
  if call('HGET', META, 'format') ~= '1' then return 'done' end
  for _, worker in ipairs(call('HKEYS', LEASES)) do
    if not isRetired(worker) then return 'has_workers' end
  end
  writeEvenIfFull()
  local olderVersions = prefix .. 'gate-versions'
  if call('EXISTS', olderVersions) == 1 then call('RENAME', olderVersions, GATE_VERSIONS) end
  -- A key of another type fails each older script that looks at a gate. A missing key would pass for no gates.
  call('SET', olderVersions, 'Upgrade the dogged package.')
  call('HSET', META, 'format', 2)
  return 'done'
`,
);
