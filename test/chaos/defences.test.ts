import { rmSync } from 'node:fs';
import { describe, test } from 'vitest';
import { runChaos } from '../../chaos/run.js';
import { SCENARIOS } from '../../chaos/scenarios.js';
import { isAvailable } from '../../chaos/world/stores.js';

const TIME_LIMIT_MS = 180_000;
const BROKEN = [
  ['fencing', 'repeat'],
  ['renewal', 'overlap'],
] as const;

for (const [defence, promise] of BROKEN) {
  const scenario = SCENARIOS[defence];
  describe
    .runIf(isAvailable(scenario.store))
    .concurrent(`the scenario for ${defence}`, { timeout: TIME_LIMIT_MS }, () => {
      test('keeps every promise', async ({ expect }) => {
        expect(await runChaos(scenario)).toMatchObject({ accepted: 1, violations: [] });
      });

      test(`shows the checker an unwanted ${promise} once ${defence} is taken out`, async ({ expect }) => {
        const { violations, folder } = await runChaos({ ...scenario, without: defence });
        rmSync(folder, { recursive: true, force: true });
        expect(violations.map((violation) => violation.promise)).toEqual([promise]);
      });
    });
}
