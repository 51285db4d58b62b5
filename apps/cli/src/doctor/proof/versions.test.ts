import { filesWith } from '../../project/testing';
import { causeIn } from './causes';
import { versionAdvice } from './versions';

const installed = (toolchain) => ({ node: '24', python: '3.11' })[toolchain];
const workflow = (input, versions) => ({
  '.github/workflows/ci.yml': {
    on: 'push',
    jobs: {
      test: {
        strategy: { matrix: { v: versions } },
        steps: [{ uses: 'actions/setup', with: { [input]: '${{ matrix.v }}' } }, { run: 'make' }],
      },
    },
  },
});

test.each([
  [
    workflow('node-version', [18, 8, '16.x']),
    [/Node 8, 16, 18, and this machine has 24\. Put Node 18 first/],
  ],
  [workflow('python-version', ['3.9', '3.10']), [/Put Python 3\.10 first/]],
  [{ '.nvmrc': 'v18.20.1\r\n' }, [/Put Node 18 first/]],
  [workflow('node-version', [18, '24.x']), []],
  [workflow('node-version', [18, 'lts/*']), []],
  [{ '.github/workflows/ci.yml': '[' }, []],
])('the advice on versions for %j', async (contents, advice) => {
  expect(await versionAdvice(filesWith(contents), installed)).toEqual(
    advice.map((pattern) => expect.stringMatching(pattern)),
  );
});

test('a version that differs is the fix only where the log shows no other cause', () => {
  const fixFor = (log) => causeIn(log, [], ['Use Node 18.']).fix;
  expect(fixFor('SyntaxError: Unexpected token')).toBe('Use Node 18.');
  expect(fixFor('node: bad option: --old')).toBe('Use Node 18.');
  expect(fixFor('sh: 1: cargo: not found')).toMatch(/^Install cargo/);
});
