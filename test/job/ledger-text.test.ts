import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ledgerText } from '../../src/job/ledger-text.js';

// Few values, so that an error often differs from the one before it in a single field, or in none.
const text = fc.constantFrom('a', '"\n\\');
const plainError = { name: fc.constant('Error'), message: text, stack: text, code: fc.constantFrom(1, '1') };
const error = fc.record(
  { ...plainError, name: text, cause: fc.record(plainError) },
  { requiredKeys: ['name', 'message'] },
);
const attempt = fc.record(
  {
    number: fc.nat(),
    worker: fc.constant('host-12'),
    startedAt: fc.maxSafeNat(),
    endedAt: fc.maxSafeNat(),
    outcome: fc.constantFrom('completed', 'threw'),
    error,
  },
  { requiredKeys: ['number', 'worker', 'startedAt', 'endedAt', 'outcome'] },
);
const ledger = fc.record(
  {
    attempts: fc.array(attempt, { minLength: 1, maxLength: 2 }),
    tries: fc.constantFrom(1, 1, 2),
    cause: fc.constantFrom('tries', undefined),
    result: text,
  },
  { requiredKeys: ['attempts', 'tries'] },
);

test('a ledger reads back as JSON would give it, whichever ledgers came before', () => {
  fc.assert(
    fc.property(ledger, (each: any) => {
      expect(JSON.parse(ledgerText(each))).toStrictEqual(JSON.parse(JSON.stringify(each)));
    }),
    { seed: 7, numRuns: 5000 },
  );
});
