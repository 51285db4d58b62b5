import fc from 'fast-check';
import { choose, suspects } from './choose';

const commitsUpTo = (count) =>
  Array.from({ length: count }, (_, index) => ({
    n: index + 1,
    verdict: null,
    covers: ['*'],
    redScopes: ['*'],
  }));
const unverifiedOf = (commits, more = {}) => ({ commits, runs: [], onGreen: true, allScopes: [], ...more });

test('the search finds the first bad commit in few rounds, within its slots, and tries none twice', () => {
  const cases = fc.tuple(fc.integer({ min: 1, max: 300 }), fc.nat(), fc.integer({ min: 1, max: 5 }));
  const property = fc.property(cases, ([count, pick, slots]) => {
    const firstBad = 1 + (pick % count);
    const unverified = unverifiedOf(commitsUpTo(count));
    let rounds = 0;
    for (
      let chosen = choose(unverified, slots);
      chosen.length > 0;
      chosen = choose(unverified, slots), rounds++
    ) {
      expect(chosen.length).toBeLessThanOrEqual(slots);
      for (const { commit, purpose } of chosen) {
        expect(unverified.runs.map(({ commitN }) => commitN)).not.toContain(commit);
        unverified.runs.push({
          n: unverified.runs.length + 1,
          commitN: commit,
          purpose,
          status: 'passed',
          endedAt: 1,
        });
        if (commit >= firstBad) unverified.commits.find(({ n }) => n === commit).verdict = 'red';
        else unverified.commits = unverified.commits.filter(({ n }) => n > commit);
      }
    }
    expect([suspects(unverified), unverified.commits[0].n]).toEqual([[], firstBad]);
    expect(rounds).toBeLessThanOrEqual(2 + Math.log(count) / Math.log(slots + 1));
  });
  fc.assert(property, { seed: 1 });
});

test('new heads and the search take turns on one slot', () => {
  const commits = commitsUpTo(9);
  commits[7].verdict = 'red';
  const after = (purpose) =>
    choose(unverifiedOf(commits, { runs: [{ n: 1, commitN: 8, purpose, status: 'failed', endedAt: 1 }] }), 1);

  expect(after('head')).toEqual([{ commit: 4, purpose: 'search' }]);
  expect(after('search')).toEqual([{ commit: 9, purpose: 'head' }]);
});

test('with no green commit beneath, nobody is searched for', () => {
  const commits = commitsUpTo(5);
  commits[4].verdict = 'red';
  expect(choose(unverifiedOf(commits, { onGreen: false }), 4)).toEqual([]);
});
