import { parseCommand } from './parse';

test.each([
  ['/land', { kind: 'land' }],
  ['  /LAND \r\n', { kind: 'land' }],
  ['Looks good.\r\n\r\n/land\r\nThanks!', { kind: 'land' }],
  ['/land\u00a0cancel', { kind: 'cancel' }],
  ['/land priority', { kind: 'land', priority: 1 }],
  ['/land priority=-3', { kind: 'land', priority: -3 }],
  ['/land ABC1234  priority 5', { kind: 'land', sha: 'abc1234', priority: 5 }],
  ['```\ncode\n```\n/land', { kind: 'land' }],
  ['/land priority 1001', { kind: 'unclear' }],
  ['/land it tomorrow', { kind: 'unclear' }],
])('%j is a command', (body, order) => expect(parseCommand(body)).toEqual(order));

test.each([
  'Use /land for that.',
  '/landq',
  '> /land',
  '`/land`',
  '    /land',
  '````sh\n```\n/land\n```\n````',
  '~~~\n/land',
  '<!--\n/land\n-->',
  '<!-- landq main -->\n/land',
])('%j is none', (body) => expect(parseCommand(body)).toBeUndefined());
