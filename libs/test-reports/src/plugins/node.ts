import { READ_LIST } from './read-list';

/** For `--require`. A hook cannot skip a test, but can stop it and mark it "todo", which Node lets fail. */
export const NODE = String.raw`const { readFileSync } = require('node:fs');
const { relative } = require('node:path');
${READ_LIST}

// Node runs each file in a process of its own, and loads this in their parent too.
const file = process.env.NODE_TEST_CONTEXT && process.argv[1] && relative('.', process.argv[1]);
const names = listed
  .filter(({ classname }) => classname.split(' > ')[0] === file)
  .map(({ classname, name }) => classname + ' > ' + name);

if (names.length > 0) {
  require('node:test').beforeEach((test) => {
    if (!names.includes(file + ' > ' + test.fullName)) return;
    test.todo('quarantined');
    throw 'landq left this test out';
  });
}
`;

/** Node's own JUnit reporter gives every test the same classname, so tests of one name could not be told apart. */
export const NODE_REPORTER = String.raw`const { relative } = require('node:path');
const { inspect } = require('node:util');

const escaped = (text) => text.replace(/[<>&"\n\r\t]/g, (char) => '&#' + char.charCodeAt(0) + ';');

module.exports = async function* (events) {
  const names = [];
  yield '<testsuite name="node">\n';
  for await (const { type, data } of events) {
    if (type === 'test:start') names[data.nesting] = data.name;
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const { error, type: kind } = data.details;
    if (error ? error.failureType === 'subtestsFailed' : kind === 'suite') continue;

    const file = data.file ? relative('.', data.file) : '';
    const classname = [file, ...names.slice(0, data.nesting)].join(' > ');
    // A file that fails to load is named by its path, which differs in each checkout.
    const name = data.name === data.file ? file : data.name;
    const cause = error?.cause ?? error;
    const failure = error ? '<failure>' + escaped(typeof cause === 'string' ? cause : inspect(cause)) + '</failure>' : '';
    yield '<testcase classname="' + escaped(classname) + '" name="' + escaped(name) + '" file="' + escaped(file) + '">';
    yield (data.skip !== undefined || data.todo !== undefined ? '<skipped/>' : failure) + '</testcase>\n';
  }
  yield '</testsuite>\n';
};
`;
