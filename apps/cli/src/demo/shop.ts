import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { git } from '@landq/git';

export type Files = Record<string, string>;

export interface DemoChange {
  branch: string;
  subject: string;
  about: string;
  files: Files;
  shouldLand: boolean;
}

export const price = (tax: string): string => `exports.withTax = (cents) => Math.round(cents * ${tax});\n`;
const greeting = (text: string): string => `exports.greeting = '${text}';\n`;
const test = (module: string, assertion: string): string =>
  `const assert = require('node:assert');\nconst shop = require('../${module}');\nassert.equal(${assertion});\n`;
export const priceTestFile = (cents: number): string =>
  test('price', `shop.withTax(100), ${cents}, \`tax on 100 cents gave \${shop.withTax(100)}, not ${cents}\``);

const INITIAL_FILES: Files = {
  'price.js': price('1.2'),
  'greeting.js': greeting('Hello'),
  'tests/price.js': priceTestFile(120),
  // The sleep makes each build last long enough to watch.
  'test.sh':
    'sleep 1\nfor file in tests/*.js; do\n  node "$file" 2>error.log || { grep -m 1 ^Assert error.log; exit 1; }\n  echo "ok $file"\ndone\n',
};

export const CHANGES: DemoChange[] = [
  {
    branch: 'add-cart',
    subject: 'Add a cart',
    about: 'good',
    shouldLand: true,
    files: {
      'cart.js': 'exports.total = (items) => items.reduce((sum, cents) => sum + cents, 0);\n',
      'tests/cart.js': test('cart', 'shop.total([100, 250]), 350'),
    },
  },
  {
    branch: 'lower-tax',
    subject: 'Lower the tax',
    about: 'breaks a test',
    shouldLand: false,
    files: { 'price.js': price('1.1') },
  },
  {
    branch: 'say-welcome',
    subject: 'Say welcome',
    about: 'good',
    shouldLand: true,
    files: { 'greeting.js': greeting('Welcome') },
  },
  {
    branch: 'say-hi',
    subject: 'Say hi',
    about: 'rewrites the same line as say-welcome',
    shouldLand: false,
    files: { 'greeting.js': greeting('Hi') },
  },
  {
    branch: 'add-receipt',
    subject: 'Add receipts',
    about: 'good, and queued behind all of those',
    shouldLand: true,
    files: {
      'receipt.js': 'exports.line = (cents) => (cents / 100).toFixed(2);\n',
      'tests/receipt.js': test('receipt', "shop.line(350), '3.50'"),
    },
  },
];

const GIT_OPTIONS = [
  '-c',
  'user.name=landq demo',
  '-c',
  'user.email=demo@localhost',
  '-c',
  'commit.gpgSign=false',
  '-c',
  'core.hooksPath=/dev/null',
];

const gitIn = (work: string, ...args: string[]): Promise<string> =>
  git([...GIT_OPTIONS, ...args], { cwd: work });

export async function commitFiles(work: string, subject: string, files: Files): Promise<void> {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(work, path)), { recursive: true });
    await writeFile(join(work, path), text);
  }
  await gitIn(work, 'add', '--all');
  await gitIn(work, 'commit', '--quiet', '--message', subject);
}

/** Makes a bare repository with a branch for each change, and returns its path. */
export async function createShop(folder: string): Promise<string> {
  const [remote, work] = [join(folder, 'shop.git'), join(folder, 'shop')];
  await git(['init', '--quiet', '--bare', '--initial-branch=main', remote]);
  await git(['init', '--quiet', '--initial-branch=main', work]);
  await commitFiles(work, 'Open the shop', INITIAL_FILES);
  for (const { branch, subject, files } of CHANGES) {
    await gitIn(work, 'checkout', '--quiet', '-b', branch, 'main');
    await commitFiles(work, subject, files);
  }
  await gitIn(work, 'push', '--quiet', '--all', remote);
  return remote;
}
