import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { LOOPBACK_ONLY, providePrograms, whyNotIsolated } from './programs';
import { STORIES } from './stories';

const problem = whyNotIsolated();
if (problem)
  process.stderr.write(
    `\nSKIPPING THE REAL AGENTS: they may run only where loopback is the only network, and ${problem}\n\n`,
  );

// Each start of a real program takes seconds. `npm run test:agents` plays every story.
const names = process.env.LANDQ_TEST_ALL_AGENT_STORIES ? Object.keys(STORIES) : ['loop'];

(problem ? describe.skip : describe).each(['claude', 'codex', 'gemini'])(
  'the real %s, with a mock model',
  (preset) => {
    let programs;
    beforeAll(async () => (programs = await providePrograms()), 900_000);

    test.each(names)('%s', async (name) => {
      const folder = mkdtempSync(join(tmpdir(), 'real-'));
      const [HOME, TMPDIR] = [join(folder, 'home'), join(folder, 'tmp')];
      for (const made of [HOME, TMPDIR]) mkdirSync(made);
      // The tests' servers listen on unix sockets, which a network namespace does not cut off.
      const { LANDQ_TEST_MYSQL_URL, LANDQ_TEST_REDIS_URL } = process.env;
      const PATH = [programs, dirname(process.execPath), '/usr/sbin:/usr/bin:/sbin:/bin'].join(':');
      const [program, ...args] = [
        ...LOOPBACK_ONLY,
        process.execPath,
        '--import',
        'tsx',
        join(__dirname, 'play.ts'),
        preset,
        name,
      ];
      const failure = await new Promise((resolve) =>
        execFile(
          program,
          args,
          { env: { PATH, HOME, TMPDIR, LANDQ_TEST_MYSQL_URL, LANDQ_TEST_REDIS_URL } },
          (error) => resolve(error?.message),
        ),
      );
      expect(failure).toBeUndefined();
    });
  },
);
