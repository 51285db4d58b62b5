import { filesWith } from '../../project/testing';
import { chooseBreaks } from './breaks';

function breaksOf(paths, scopes = 'all') {
  const files = filesWith(Object.fromEntries(paths.split(' ').map((path) => [path, ''])));
  return chooseBreaks(files, { scopes }).map(({ paths, hasTests }) => [paths.join(' '), hasTests]);
}

test('the sources of each language are broken, and no test, setting, example or stray file', () => {
  const paths =
    'package.json src/a.ts src/a.test.ts src/a.d.ts vite.config.ts build.ts examples/x.ts Cargo.toml build.rs src/lib.rs release.py test/server.py test.sh deploy.sh';
  expect(breaksOf(paths)).toEqual([
    ['src/a.ts', true],
    ['src/lib.rs', false],
  ]);
});

test('a few packages are chosen, those with tests first', () => {
  const packages = [...'abcdefgh'].map((name) => `${name}/package.json ${name}/index.js`).join(' ');
  const breaks = breaksOf(`package.json release.js ${packages} c/test.js`);
  expect([breaks.length, breaks[0]]).toEqual([4, ['c/index.js', true]]);
});

test('scopes by paths are broken one by one', () => {
  const scopes = { paths: { web: ['web/**'], api: ['api/**'] } };
  expect(breaksOf('web/a.js api/b.js', scopes).map(([paths]) => paths)).toEqual(['web/a.js', 'api/b.js']);
});
