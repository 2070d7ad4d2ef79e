import { describe } from 'vitest';
import { commitTests } from './commits.js';
import { exchangeTests } from './exchanges.js';
import { gateTests } from './gates.js';
import type { StoreUnderTest } from './harness.js';
import { leaseTests } from './leases.js';
import { listTests } from './lists.js';
import { pinTests } from './pins.js';

/** All that src/store/store.ts asks of a store. */
export function conformanceSuite(subject: StoreUnderTest) {
  describe('commits', () => commitTests(subject));
  describe('exchanges', () => exchangeTests(subject));
  describe('gates and parking', () => gateTests(subject));
  describe('lists and history', () => listTests(subject));
  describe('pins and kept jobs', () => pinTests(subject));
  describe('leases', () => leaseTests(subject));
}
