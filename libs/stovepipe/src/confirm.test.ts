import { confirmationOf } from './confirm';

const suspect = { n: 5, covers: ['web'], decidedAt: 100 };
const run = (commitN, status, more = {}) => ({
  commitN,
  status,
  purpose: 'search',
  covers: ['web'],
  ...more,
});

test.each([
  ['nothing has run since', [], 'validate-parent'],
  ['the parent passed before the failure', [run(4, 'passed', { createdAt: 99 })], 'validate-parent'],
  ['the parent passed in other scopes', [run(4, 'passed', { covers: ['api'] })], 'validate-parent'],
  ['the parent failed too', [run(4, 'failed')], 'validate-parent'],
  ['the parent gave no verdict', [run(4, 'lost')], 'validate-parent'],
  ['the parent is running', [run(4, 'running')], 'wait'],
  ['the parent could not be started', [run(4, 'error')], 'wait'],
  ['the parent has passed', [run(4, 'failed'), run(4, 'passed')], 'validate-suspect'],
  ['the second try gave no verdict', [run(4, 'passed'), run(5, 'lost')], 'validate-suspect'],
  ['only one scope failed again', [run(5, 'failed', { purpose: 'scope' })], 'validate-parent'],
  ['the second try is being retried', [run(4, 'passed'), run(5, 'failed'), run(5, 'queued')], 'wait'],
  ['it failed again before the parent had passed', [run(5, 'failed'), run(4, 'passed')], 'validate-suspect'],
  ['the second try failed', [run(4, 'passed'), run(5, 'failed')], 'confirmed'],
])('when %s, the next step follows from that', (_, later, step) => {
  const inTurn = later.map((each, at) => ({ createdAt: 100 + at, endedAt: 101 + at, ...each }));
  const runs = [run(5, 'failed', { createdAt: 50, endedAt: 100 }), ...inTurn];
  expect(confirmationOf(suspect, runs).step).toBe(step);
});
