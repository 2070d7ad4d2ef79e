import { expect, test } from 'vitest';
import { positionOf } from '../../../src/store/store.js';
import { emptyStore, idsOf, move, newJob, START, type StoreUnderTest, setGate } from './harness.js';

const ended = (id: string, at: number, labels: string[] = []) =>
  newJob(id, { state: 'completed', at: START + at, labels, body: 'x'.repeat(5000) });
const ALL = { queue: 'q', state: 'completed', endedBy: Number.MAX_SAFE_INTEGER, limit: 9 } as const;

export function pinTests(subject: StoreUnderTest) {
  test('a trim leaves the jobs that have the key of a gate as a label, and looks no further for them', async () => {
    const { insert, store, commit, scan } = await emptyStore(subject);
    await insert(
      ended('a', 1, ['tag', 'pin']),
      ended('b', 2, ['tag']),
      ended('c', 3, ['PIN']),
      ended('d', 4),
    );
    await commit({ gates: [setGate('pin', '', 'v1')] });
    expect(await store.trim({ ...ALL, limit: 3 })).toBe(2);
    expect([idsOf(await scan('completed')), idsOf(await store.labelled('tag', 9))]).toEqual([
      ['a', 'd'],
      ['a'],
    ]);
    expect(await store.sizes(['completed'])).toMatchObject([{ count: 2, bytes: expect.closeTo(10_000, -3) }]);

    await commit({ gates: [{ key: 'pin', expected: 'v1', next: 'remove' }] });
    expect(await store.trim(ALL)).toBe(2);
  });

  test('a kept job stands ahead of its list, is not weighed and takes no place in a trim, until it goes back', async () => {
    const { insert, store, commit, scan, get } = await emptyStore(subject);
    await insert(ended('a', 1), ended('b', 2), ended('kept', 3), newJob('urgent', { rank: -(2 ** 52) }));
    await commit({ moves: [move(await get('kept'), 'completed', { holder: 'pin' })] });
    const kept = await get('kept');
    expect(kept).toMatchObject({ state: 'completed', at: START + 3, holder: 'pin', body: 'x'.repeat(5000) });
    expect(idsOf(await scan('completed'))).toEqual(['kept', 'a', 'b']);
    const after = { position: positionOf(kept), handle: kept.handle };
    expect(idsOf(await scan('completed', { after }))).toEqual(['a', 'b']);
    expect(await store.sizes(['completed'])).toMatchObject([{ count: 3, bytes: expect.closeTo(10_000, -3) }]);
    expect(await store.sizes(['completed'], { kept: false })).toMatchObject([{ count: 2 }]);

    expect([await store.trim({ ...ALL, limit: 2 }), await store.trim(ALL)]).toEqual([2, 0]);
    expect(await store.sizes(['completed', 'waiting'], { kept: false })).toMatchObject([
      { state: 'waiting' },
    ]);
    await commit({ moves: [move(kept, 'completed')] });
    expect(await store.sizes(['completed'])).toMatchObject([{ count: 1, bytes: expect.closeTo(5000, -3) }]);
    expect(await store.trim(ALL)).toBe(1);
  });

  test('the jobs of a label are also read in the order of their insertion', async () => {
    const { insert, store } = await emptyStore(subject);
    await insert(ended('z', 3, ['l']), ended('y', 2), ended('x', 1, ['l']), newJob('w', { labels: ['l'] }));
    const page = await store.labelled('l', 2, undefined, true);
    expect(idsOf(page)).toEqual(['z', 'x']);
    expect(idsOf(await store.labelled('l', 2, page[1]!.handle, true))).toEqual(['w']);
  });
}
