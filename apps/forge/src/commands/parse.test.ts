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
  ['/land auto priority 2', { kind: 'land', isAuto: true, priority: 2 }],
  ['/try auto', { kind: 'unclear' }],
  ['/land priority 1001', { kind: 'unclear' }],
  ['/land it tomorrow', { kind: 'unclear' }],
])('%j is a command', (body, order) => expect(parseCommand(body)).toEqual(order));

test.each([
  'See src/land.ts, /land.html, /land/x and `/land`.',
  '/landq',
  '> /land',
  '    /land',
  '````sh\n```\n/land\n```\n````',
  '~~~\n/land',
  '<!--\n/land\n-->',
  '<!-- landq main -->\n/land',
])('%j is none', (body) => expect(parseCommand(body)).toBeUndefined());

test.each([
  'LGTM /land',
  'please /LAND this',
  '/land.',
  '- /land',
  '**/land**',
  '`/land`',
  '@landq /land priority',
])('%j may have been meant as one', (body) =>
  expect(parseCommand(body)).toEqual({ kind: 'misplaced', word: '/land' }),
);
