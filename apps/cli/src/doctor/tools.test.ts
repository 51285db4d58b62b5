import { filesWith } from '../project/testing';
import { missingTools } from './tools';

const manifest = (test, more) => ({ 'package.json': { scripts: { test }, ...more } });
const TOOLS = { devDependencies: { 'tool-kit': '1' } };

test.each([
  ['cd web && MODE=1 absent test | cat', {}, ['absent']],
  ['/no/such/absent', {}, ['/no/such/absent']],
  ['python3 -m absent', {}, ['absent for python3']],
  ['npm test', manifest('absent'), ['absent']],
  ['npm test', { ...manifest('absent', TOOLS), 'package-lock.json': { packages: {} } }, ['absent']],
  ['make test', { Makefile: 'test:\n\t@absent $(FLAGS)\n' }, ['absent']],
  ['sh test.sh', { 'test.sh': 'set -eu\nabsent' }, ['absent']],
  ['npm test', { ...manifest('absent', TOOLS), 'yarn.lock': '' }, []],
  ['sh test.sh', { 'test.sh': 'if [ -n "$MAC" ]; then absent; fi' }, []],
  ['f() { true; }; f; command -v absent && absent', {}, []],
  ['. .venv/bin/activate && absent', {}, []],
  ['PATH=bin:$PATH absent', {}, []],
  ['python3 -m absent', { 'absent/__main__.py': '' }, []],
])('%j with %j lacks %j', async (command, files, tools) => {
  const found = await missingTools([{ command }], filesWith(files));
  expect(found.map(({ message }) => message.replace(/ is not installed.*/, ''))).toEqual(tools);
});
