import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { providePrograms } from './install/provide';
import { findProgram } from './programs';

let root, env, realRedis;
const REDIS = { kind: 'redis' };

beforeAll(async () => (realRedis = await findProgram(REDIS, process.env)));
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'landq-programs-'));
  mkdirSync(join(root, 'bin'));
  env = { ...realRedis.env, PATH: join(root, 'bin'), LANDQ_CACHE_DIR: join(root, 'cache') };
});
afterEach(() => rmSync(root, { recursive: true, force: true }));

const script = (name, body) => writeFileSync(join(root, 'bin', name), `#!/bin/sh\n${body}`, { mode: 0o755 });

/** A package manager that puts the real Redis in the prefix it is given. */
const workingConda = () =>
  script(
    'conda',
    `while [ "$1" != --prefix ]; do shift; done
     /bin/mkdir -p "$2/bin" && /bin/ln -s '${realRedis.file}' "$2/bin/redis-server"`,
  );

test.each([
  ['missing', undefined, 'does not exist'],
  ['broken', 'echo no libssl >&2; exit 127', 'does not run (no libssl)'],
  ['other', 'echo hello', 'is not a Redis or Valkey server'],
  ['old', 'echo Redis server v=5.0.7', 'is Redis 5.0.7; landq needs 6.2 or later'],
])('a setting that names a %s program is refused with the cause', async (name, body, cause) => {
  if (body) script(name, body);
  await expect(findProgram(REDIS, { ...env, LANDQ_REDIS_SERVER: name })).rejects.toThrow(
    `LANDQ_REDIS_SERVER names ${name}, which ${cause}.`,
  );
});

test("one product is never started on the other's data", async () => {
  const { file, product, env } = await findProgram({ kind: 'mysql' }, process.env);
  const other = product === 'MySQL' ? 'MariaDB' : 'MySQL';
  await expect(
    findProgram({ kind: 'mysql', product: other }, { ...env, LANDQ_MYSQL_SERVER: file }),
  ).rejects.toThrow(`is ${product}, but ${other} made this data folder`);
});

test('a server that is too old is passed over for one that will do', async () => {
  script('redis-server', 'echo Redis server v=5.0.7');
  mkdirSync(join(root, 'later'));
  symlinkSync(realRedis.file, join(root, 'later/redis-server'));
  const found = await findProgram(REDIS, { ...env, PATH: `${env.PATH}:${root}/later` });
  expect(found.file).toBe(join(root, 'later/redis-server'));
});

test('two starts at once install a missing server once, over an unfinished attempt', async () => {
  workingConda();
  const prefix = join(root, 'cache/redis/conda-forge');
  mkdirSync(join(prefix, 'bin'), { recursive: true });
  symlinkSync(realRedis.file, join(prefix, 'bin/redis-server'));

  const said = [];
  const provide = () => providePrograms([REDIS], env, (line) => said.push(line));
  const programs = (await Promise.all([provide(), provide()])).flat();

  expect(programs.map(({ file }) => file)).toEqual(Array(2).fill(join(prefix, 'bin/redis-server')));
  expect(said.filter((line) => line.startsWith('Installing'))).toEqual([
    `Installing Redis (redis-server) through conda-forge into ${prefix}`,
  ]);
});

test('when every installer fails, the error quotes each and gives the command to run', async () => {
  script('conda', 'echo no such channel; exit 1');
  script('apt-get', 'echo no network; exit 100');
  await expect(providePrograms([REDIS], env, () => undefined)).rejects.toMatchObject({
    code: 'server-missing',
    message: expect.stringMatching(/no such channel[^]*no network[^]*sudo apt-get install redis-server$/),
  });
});
