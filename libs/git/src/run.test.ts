import { TransientFault } from '@landq/faults';
import { tryGit } from './run';

/** Stands in for a git that prints `line` and fails. */
const failWith = (line) => tryGit([], { prefix: ['sh', '-c', 'echo "$0" >&2; exit 1', line] });

test.each([
  'error: cannot fork() for git-upload-pack: Resource temporarily unavailable',
  'fatal: unable to fork',
  'fatal: unable to create thread: Resource temporarily unavailable',
  'fatal: Out of memory, malloc failed (tried to allocate 1048577 bytes)',
  'error: unable to open object pack directory: objects/pack: Too many open files',
  'sh: 1: Cannot fork',
  "sh: can't fork: Out of memory",
  'bash: fork: Cannot allocate memory',
])('"%s" is a transient fault, and not an answer', (line) =>
  expect(failWith(line)).rejects.toThrow(TransientFault),
);

test.each(['fatal: Needed a single revision', 'remote: Too many open files'])(
  '"%s" is left to the caller',
  (line) => expect(failWith(line)).resolves.toMatchObject({ code: 1 }),
);
