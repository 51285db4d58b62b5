import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AccessClient, QueueClient } from '@landq/client';
import { jobLabel } from '@landq/contracts';
import { waitFor } from '@landq/testing';
import { story } from '../support';
import { jobStory } from './support';

const pathsOf = async (world, job = 1) => (await world.api.artifacts(job)).map(({ path }) => path);
const bytesOf = async (api, job, path) => Buffer.from(await (await api.artifact(job, path)).arrayBuffer());
const plain = (command, more = {}) => ({ queue: { build: { command, artifacts: ['out/**'], ...more } } });

test(
  'what a command writes is kept, and is served only as a download, to a token that may read',
  story(
    plain(`mkdir -p out/deep; head -c 700000 /dev/urandom > out/deep/data; cksum < out/deep/data
      : > out/empty; echo other > other; echo '<script>1</script>' > "$(printf 'out/é "%%41?#\\t\\033x: <b>.html')"`),
    async (world) => {
      const odd = 'out/é "%41?#\t\x1bx: <b>.html';
      expect(await world.outcomes(await world.land('a', { 'out/committed': '' }))).toEqual(['landed']);
      expect(await world.api.artifacts(1)).toEqual([
        { path: 'out/deep/data', size: 700_000 },
        { path: 'out/empty', size: 0 },
        { path: odd, size: 19 },
      ]);

      const { connection } = world.api;
      const { token } = await new AccessClient(connection).createToken({ name: 'reader', role: 'read' });
      const reader = new QueueClient({ ...connection, token }, 'main');
      const response = await reader.artifact(1, odd);
      expect(Object.fromEntries(response.headers)).toMatchObject({
        'content-type': 'application/octet-stream',
        'x-content-type-options': 'nosniff',
        'content-disposition': `attachment; filename="____41____x___b_.html"; filename*=UTF-8''${encodeURIComponent(odd.slice(4))}`,
      });
      expect(await response.text()).toBe('<script>1</script>\n');
      expect((await bytesOf(reader, 1, 'out/empty')).length).toBe(0);
      const escaped = `${connection.url}/v1/queues/main/jobs/1/artifacts/out%2Fempty`;
      expect((await fetch(escaped, { headers: { authorization: `Bearer ${token}` } })).status).toBe(200);
      await expect(reader.artifact(1, 'other')).rejects.toThrow('There is no artifact "other" of job 1.');
      await expect(reader.artifacts(9)).rejects.toThrow('There is no job 9 in main.');
      const stranger = new QueueClient({ ...connection, token: 'wrong' }, 'main');
      await expect(stranger.artifact(1, odd)).rejects.toMatchObject({ status: 401 });

      const listed = await world.cli('artifacts', '1');
      expect(listed.stdout).toMatch(/build +683\.6 KiB +out\/deep\/data\n[^]*#\\x09\\x1bx: <b>\.html\n$/);
      const folder = join(world.folder, 'saved');
      expect((await world.cli('artifacts', '1', '--download', folder)).code).toBe(0);
      const sum = execFileSync('cksum', { input: readFileSync(join(folder, 'out/deep/data')) }).toString();
      expect((await world.api.log(1)).text).toBe(sum);
      expect(await world.cli('artifacts', '1', '--path', 'out/deep', '--download', folder)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('data cannot be written: a file is in the way.'),
      });
    },
  ),
);

test(
  'links, special files and names that are not text are skipped',
  story(
    {
      prepare(world) {
        const outside = join(world.folder, 'outside');
        mkdirSync(outside);
        writeFileSync(join(outside, 'private'), 'not for builds');
        const command = `mkdir out; echo > out/kept; mkfifo out/pipe; echo > "$(printf 'out/\\377')"
          ln -s '${outside}/private' out/file; ln -s '${outside}' out/folder; ln -s '${outside}' linked`;
        const artifacts = ['out/**', 'out/file', 'out/folder/*', 'linked/**', 'linked/private', '{..,x}/*'];
        world.options = plain(command, { artifacts });
      },
    },
    async (world) => {
      expect(await world.outcomes(await world.land('a'))).toEqual(['landed']);
      expect(await pathsOf(world)).toEqual(['out/kept']);
    },
  ),
);

test(
  'a secret is masked in text, and any other file that may hold it is left out',
  story(
    {
      env: { MADE_UP: 'made-up-secret-value' },
      ...plain(
        `mkdir out; cd out; echo "key $KEY" > text; printf '\\0\\377%s' "$KEY" > binary; printf '\\0\\377' > clean
         echo > "named-$KEY"; gzip -c text > packed; exit 1`,
        { env: { KEY: { fromEnv: 'MADE_UP' } } },
      ),
    },
    async (world) => {
      await world.repo.commit('a', { a: '' });
      await world.api.submitTry(['a']);
      await waitFor('the try to end', async () => (await world.api.try(1)).endedAt);
      expect(await pathsOf(world)).toEqual(['out/clean', 'out/text']);
      expect(String(await bytesOf(world.api, 1, 'out/text'))).toBe('key [secret]\n');
      expect([...(await bytesOf(world.api, 1, 'out/clean'))]).toEqual([0, 255]);
      expect((await world.api.log(1)).text.split('\n').filter(Boolean)).toEqual([
        'landq: left out of the artifacts, since a secret in a file that is not text cannot be masked: "out/binary"',
        'landq: left out of the artifacts, since the name holds a secret: "out/named-[secret]"',
        `landq: left out of the artifacts, since a compressed file cannot be searched for the job's secrets: "out/packed"`,
      ]);
    },
  ),
);

test(
  'what is over a limit is left out with a line in the log, and the job still passes',
  story(
    plain(`mkdir out; cd out; sized() { dd if=/dev/null of=$1 bs=1 seek=$2 2>/dev/null; }
      sized a 26214401; for name in b c d e; do sized $name 26214400; done; sized f 1
      for n in $(seq 1000 2000); do : > g$n; done`),
    async (world) => {
      expect(await world.outcomes(await world.land('a'))).toEqual(['landed']);
      expect(await pathsOf(world)).toHaveLength(1_000);
      expect((await world.api.log(1)).text.split('\n').filter(Boolean)).toEqual([
        'landq: left out of the artifacts, since a file may have up to 25 MiB: "out/a"',
        'landq: left out of the artifacts, since a job keeps up to 100 MiB: "out/f"',
        'landq: left out of the artifacts, since a job keeps up to 1000 files: "out/g1996", "out/g1997", "out/g1998" and 2 more',
      ]);
    },
  ),
);

test(
  'a job that reuses a result has the log and the artifacts of the job that ran',
  jobStory(
    {
      jobs: {
        report: { scopes: ['web'], command: 'echo "in $LANDQ_BUILD" | tee report', artifacts: ['report'] },
        test: { scopes: ['api'], needs: ['report'] },
      },
    },
    async (world) => {
      const bad = await world.land('bad', { 'web/a': '', 'api/BAD-test': '' });
      expect(await world.outcomes(bad)).toEqual(['rejected: build-failed']);
      expect((await world.cli('artifacts', bad, '--job', 'report')).stdout).toMatch(/report +5 B +report\n$/);
      const { receipt } = await world.ended(await world.land('mended', { 'web/a': '', 'api/a': '' }));
      const [build] = await world.api.buildsFor(2);
      const reused = build.jobs.find((job) => jobLabel(job) === 'report');
      expect([reused.reusedFrom, receipt.jobs.length]).toEqual([1, 2]);

      expect(String(await bytesOf(world.api, reused.id, 'report'))).toBe('in 1\n');
      expect((await world.cli('logs', '2', '--job', 'report')).stdout).toBe('in 1\n');
      expect((await world.api.log(build.id)).text).toContain('==> report\nin 1\n');
      const folder = join(world.folder, 'saved');
      await world.cli('artifacts', '2', '--download', folder);
      expect(readFileSync(join(folder, `${reused.id}-report/report`), 'utf8')).toBe('in 1\n');
    },
  ),
);

test(
  'artifacts expire with the logs',
  story(plain('mkdir out; echo > out/a'), async (world) => {
    const count = async (table) => (await world.store.db.rows(`SELECT COUNT(*) AS n FROM ${table}`))[0].n;
    await world.ended(await world.land('a'));
    expect([await count('job_artifacts'), await count('artifact_chunks')]).toEqual([1, 1]);

    await world.stop();
    world.options.config = () => ({ keep: { messages: '200ms', logs: '200ms' } });
    await world.start();
    await waitFor('the job to go', async () => (await count('jobs')) === 0);
    expect([await count('job_artifacts'), await count('artifact_chunks')]).toEqual([0, 0]);
  }),
);
