import { Mask } from '@landq/processes';
import { requestTextOf } from './request-text';

const SECRET = "first line of the key\nit's the second";
const textOf = (call, title = 'Run') =>
  requestTextOf({ toolCallId: 'call', ...call }, title, { mask: new Mask([SECRET]), clone: '/clone' });

test('characters that would hide or reorder text are spelled out', () => {
  const command = 'ls \x1b]0;;rm a;\x07\rls \u202e\r\n\tend';
  const spelled = 'ls <U+001B>]0;;rm a;<U+0007><U+000D>ls <U+202E>\r\n\tend';
  expect(textOf({ rawInput: { command } }, command)).toEqual({ title: spelled, detail: spelled });
});

test('a secret is masked in any field', () => {
  expect(textOf({ rawInput: { env: { KEY: SECRET } } }).detail).toBe('env:\n  KEY: "[secret]"');
});

test("a tool's own field is shown, even with a name that Codex uses, or a value that differs from the diff", () => {
  const content = [{ type: 'diff', path: '/clone/a', oldText: null, newText: 'shown\n' }];
  const rawInput = { call_id: 'other', unified_diff: 'mine', file_path: '/clone/a', content: 'written' };
  expect(textOf({ rawInput, content, locations: [{ path: '/etc/b' }] }).detail).toBe(
    'call_id: other\nunified_diff: mine\ncontent: written\n\na\n@@ -1,0 +1,1 @@\n+shown\n\n/etc/b',
  );
});
