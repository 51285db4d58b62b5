import { isOwnTool } from './permissions';

const from = (server) => ({ 'gemini-cli': { mcp: { server_name: server, tool_name: 'any' } } });

test.each([
  ['land(ref: HEAD)', from('landq'), true],
  ['land(ref: HEAD)', undefined, false],
  ['mcp__landq__land', from('mail'), false],
  ['mcp__landq__land', undefined, true],
])("the call %s with the meta %j is landq's own: %s", (title, meta, isOwn) => {
  expect(isOwnTool({ kind: 'other', title }, meta)).toBe(isOwn);
});
