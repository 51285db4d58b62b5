import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import hooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import ts from 'typescript-eslint';
import landq from './tools/lint/plugin.js';

/** Lowest first. A lib may import its own layer and those below it; docs/architecture.md says what each holds. */
const LIBS = ['layer:model', 'layer:adapter', 'layer:runtime', 'layer:domain'];

const BROWSER_ONLY = Object.keys(globals.browser).filter((name) => !(name in globals.node));

const boundaries = (allow) => [
  'error',
  {
    allow,
    // Libs' tests import the test helpers, which import those libs.
    ignoredCircularDependencies: [['testing', '!testing']],
    depConstraints: [
      { sourceTag: 'type:pure', onlyDependOnLibsWithTags: ['type:pure'], allowedExternalImports: [] },
      ...LIBS.map((sourceTag, at) => ({ sourceTag, onlyDependOnLibsWithTags: LIBS.slice(0, at + 1) })),
      { sourceTag: 'type:testing', onlyDependOnLibsWithTags: LIBS },
      { sourceTag: 'type:worker', onlyDependOnLibsWithTags: LIBS },
      { sourceTag: 'type:browser', onlyDependOnLibsWithTags: LIBS },
      { sourceTag: 'type:host', onlyDependOnLibsWithTags: [...LIBS, 'type:worker'] },
      { sourceTag: 'type:command', onlyDependOnLibsWithTags: [...LIBS, 'type:host'] },
      { sourceTag: 'type:bench', onlyDependOnLibsWithTags: [...LIBS, 'type:testing', 'type:e2e'] },
      { sourceTag: 'type:e2e', onlyDependOnLibsWithTags: [...LIBS, 'type:testing'] },
    ],
  },
];

export default ts.config(
  { ignores: ['**/dist', '.nx', '.landq'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    plugins: { '@nx': nx, landq },
    languageOptions: { globals: globals.node },
    rules: {
      '@nx/enforce-module-boundaries': boundaries(['./tools/lint/plugin.js']),
      'landq/no-cycle': 'error',
      'landq/publish-only': 'error',
      eqeqeq: 'error',
    },
  },
  {
    files: ['**/*.{ts,tsx}'],
    ignores: ['**/*.test.ts'],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    // One tsconfig checks the dashboard too, so the compiler would let a server use the DOM.
    files: ['{apps,libs}/**/*.ts'],
    ignores: ['apps/dashboard/**'],
    rules: { 'no-restricted-globals': ['error', ...BROWSER_ONLY] },
  },
  {
    files: ['apps/dashboard/src/**/*.{ts,tsx}'],
    extends: [hooks.configs.flat.recommended],
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        {
          patterns: [
            { regex: '^(@landq/(?!client$)|node:)', allowTypeImports: true, message: 'It needs Node.' },
          ],
        },
      ],
    },
  },
  {
    files: ['libs/planner/**/*.ts'],
    ignores: ['**/*.test.ts'],
    rules: {
      'no-restricted-imports': ['error', { patterns: [{ regex: '^[^.]', message: 'The planner is pure.' }] }],
      'no-restricted-globals': [
        'error',
        'Date',
        'process',
        'performance',
        'setTimeout',
        'setInterval',
        'fetch',
      ],
      'no-restricted-properties': ['error', { object: 'Math', property: 'random' }],
    },
  },
  {
    files: ['**/*.test.ts', 'libs/sandbox/src/testing/**'],
    languageOptions: { globals: globals.jest },
    rules: { '@nx/enforce-module-boundaries': boundaries(['@landq/testing', 'fast-check']) },
  },
  {
    // `landq up` runs the workers in one process, so this is the only file that may import apps.
    files: ['libs/host/src/apps.ts'],
    rules: { '@nx/enforce-module-boundaries': boundaries(['@landq/apps/*']) },
  },
  {
    files: ['{apps,libs}/**/*.{ts,tsx}'],
    ignores: [
      'libs/{database,platform-publish,platform-consume,storage,servers,testing}/**',
      'libs/**/*.test.ts',
    ],
    rules: { 'landq/no-sql': 'error' },
  },
  {
    files: ['{apps,libs}/**/*.ts'],
    ignores: ['libs/config/**', 'libs/runs/src/runners/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: [
            'MemberExpression[property.name=/^(command|checks|external)$/]',
            ':matches([object.property.name=/^(build|verify|ci)$/], [object.name=/^(build|verify|ci)$/])',
          ].join(''),
          message: 'Only the runners know which kind of CI a queue has. Ask runnerFor() from @landq/runs.',
        },
      ],
    },
  },
  { files: ['**/*.js'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    files: ['libs/platform-publish/**', 'libs/platform-consume/**', 'tools/lint/**'],
    rules: { 'landq/publish-only': 'off' },
  },
);
