import { written } from '../testing';

const PROJECT = {
  'package-lock.json': '{}',
  'package.json': {
    scripts: {
      test: 'mocha',
      style: 'prettier --check .',
      unused: 'knip',
      old: 'tslint',
      start: 'node server.js',
      ship: 'eslint && npm publish',
    },
  },
};
const jobsWith = async (files) => Object.values((await written({ ...PROJECT, ...files })).summaries);

test.each([
  [
    '.circleci/config.yml',
    'steps:\n  - run: npm ci\n  - run:\n      command: npm run style # why\n  # - run: npm run old\n  - run: npx tsc --noEmit',
  ],
  [
    '.gitlab-ci.yml',
    'a:\n  script:\n    - npm i eslint && npm run style\n    - npx tsc --noEmit\n    - cd web && npm run old\n    - npm test\n    - npm run ship\n    - npm run style',
  ],
  ['Jenkinsfile', `sh 'npm run style'\nsh "npx tsc --noEmit"\nsh 'npm run start'\nsh "npx eslint $FILES"`],
])('the checks that %s names are jobs, and nothing else of it is', async (path, text) => {
  expect(await jobsWith({ [path]: text })).toEqual(['npm test', 'npm run style', 'npx tsc --noEmit']);
});

test("the scripts that are given to another repository's workflow are jobs", async () => {
  const all = { uses: 'acme/ci/.github/workflows/run.yml@v1', with: { scripts: '["test", "unused"]' } };
  expect(await jobsWith({ '.github/workflows/ci.yml': { on: 'pull_request', jobs: { all } } })).toEqual([
    'npm test',
    'npm run unused',
  ]);
});
