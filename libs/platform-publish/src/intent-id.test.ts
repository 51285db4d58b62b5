import fc from 'fast-check';
import { intentId, uniqueId } from './intent-id';

test('an ID is its entity and its cause', () => {
  expect(intentId('main/batch/7')).toBe('main/batch/7');
  expect(intentId('main/batch/7', 'build-signal', 3, 'passed')).toBe('main/batch/7/build-signal/3/passed');
});

test.each([[''], [undefined], [null]])('the segment %p is refused', (segment) => {
  expect(() => intentId('main/batch/7', 'merged', segment as string)).toThrow('has an empty segment');
});

test.each(['', 'main/', '/7', 'main/batch', 'main/batch/7/merged'])('%p is no entity', (entity) => {
  expect(() => intentId(entity, 'merged')).toThrow("is not an entity's ID");
});

test('a cause cannot pose as a part of another entity', () => {
  expect(() => intentId('main', 'batch', 7)).toThrow('would read as part of an entity');
  expect(() => intentId('main', 7)).toThrow('would read as part of an entity');
  expect(intentId('main/7', 'a/b')).not.toBe(intentId('main/7', 'a', 'b'));
});

test('an ID that the ledger could not hold is refused', () => {
  expect(() => intentId('main', 'x'.repeat(400))).toThrow('over 400 characters');
});

test('different argument lists give different IDs', () => {
  const entity = fc.constantFrom('main', 'main/1', 'main/batch/1', 'main/build/1', 'batch', 'batch/1');
  const cause = fc.array(fc.constantFrom('1', 'batch', 'a', 'a/1', 'a%2F1', '/', 'batch/1'), {
    maxLength: 3,
  });
  const owners = new Map<string, string>();

  for (const [name, segments] of fc.sample(fc.tuple(entity, cause), { seed: 1, numRuns: 5_000 })) {
    if (!name.includes('/') && ['1', 'batch'].includes(segments[0])) continue;
    const id = intentId(name, ...segments);
    const owner = JSON.stringify([name, segments]);
    expect(owners.get(id) ?? owner).toBe(owner);
    owners.set(id, owner);
  }
  expect(owners.size).toBeGreaterThan(500);
});

test('a nudge never repeats an ID', () => {
  expect(uniqueId('main')).not.toBe(uniqueId('main'));
});
