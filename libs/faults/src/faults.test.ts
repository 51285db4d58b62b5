import { isTransient } from './faults';

test.each([
  ['fatal: write error: No space left on device', true],
  ["git pack-objects failed: fatal: sha1 file 'tmp_pack' write error. Out of diskspace", true],
  ['fatal: bad object', false],
])('whether %j is transient', (message, expected) => {
  expect(isTransient(new Error(message))).toBe(expected);
});
