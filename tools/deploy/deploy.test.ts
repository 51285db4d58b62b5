import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';

const root = join(__dirname, '../..');

test('every worker app has a container of its own, which runs a bundle that the build makes', () => {
  const { services } = parse(readFileSync(join(__dirname, 'compose.yaml'), 'utf8'), { merge: true });
  const workers = readdirSync(join(root, 'apps')).filter((app) =>
    readFileSync(join(root, 'apps', app, 'project.json'), 'utf8').includes('type:worker'),
  );

  expect(Object.keys(services).sort()).toEqual([...workers, 'mysql', 'redis'].sort());
  for (const app of workers) {
    expect(services[app].command).toEqual(['node', `dist/apps/${app}/main.js`]);
    expect(existsSync(join(root, services[app].command[1]))).toBe(true);
  }
});
