import { execFile } from 'node:child_process';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '@landq/config';
import { waitFor } from '@landq/testing';
import { runCli, Running } from '../support';
import { GitHubStage } from './github/stage';
import { playsOn } from './scene';
import { rehearsal, rehearse } from './stories/rehearsal';

const play = playsOn(GitHubStage.create);

/** Does what a browser does with the first form of a page. */
async function submitForm(page) {
  const unescaped = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
  const [, action, manifest] = /action="(.*?)".*?value="(.*?)"/.exec(await (await fetch(page)).text());
  return fetch(unescaped(action), {
    method: 'POST',
    body: new URLSearchParams({ manifest: unescaped(manifest) }),
  });
}

test(
  'create-app registers an App, keeps its secrets private, and writes a config under which a squash reads as merged',
  play({ unstarted: true, queue: { forge: undefined } }, async (scene) => {
    const { world, stage } = scene;
    world.options.config = () => ({ publicUrl: 'https://landq.example.com' });
    await world.writeConfig();
    writeFileSync(world.configFile, `# Ask the leads first.\n${readFileSync(world.configFile, 'utf8')}`);
    const env = { ...world.envFor('cli'), XDG_CONFIG_HOME: join(world.folder, 'home') };
    const cli = Running.cli(['github', 'create-app', '--no-open', '--name', 'A "queue" <b>'], env);
    const [page] = await waitFor('the address', () => /http:\S+/.exec(cli.stdout));

    expect((await fetch(new URL('/created?code=1&state=guessed', page))).status).toBe(404);
    expect(await (await submitForm(page)).text()).toBe('Installed');
    expect([await cli.exited, cli.stdout]).toEqual([0, expect.stringMatching(/Wrote [^]*No problems found/)]);

    const { manifest, page: form, webhookSecret } = stage.double.registration;
    expect([form, manifest]).toMatchObject([
      '/organizations/acme/settings/apps/new',
      {
        name: 'A "queue" <b>',
        hook_attributes: { url: 'https://landq.example.com/v1/queues/main/forge/webhook' },
      },
    ]);
    const { forge } = loadConfig(world.configFile).queues.main;
    for (const file of [forge.app.privateKeyFile, forge.webhookSecretFile])
      expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(readFileSync(world.configFile, 'utf8') + cli.stdout).toMatch(
      /^# Ask the leads first\.\n(?![^]*PRIVATE KEY)/,
    );
    expect((await runCli(['github', 'create-app', '--no-open'], env)).stderr).toMatch(/has an App already/);

    world.ci.runFreely();
    await world.launch('up');
    expect(await scene.deliver('push', {}, { secret: webhookSecret })).toBe(202);
    const pull = await scene.open('a');
    await stage.say(pull, '/land');
    await scene.deliver('issue_comment', {}, { secret: webhookSecret });
    expect((await scene.settled(pull)).state).toBe('merged');
  }),
);

const asAdmin = playsOn(async (repo) => {
  const stage = await GitHubStage.create(repo);
  stage.state.roles.bot = 'admin';
  return stage;
});
rehearsal(asAdmin, 16);

test(
  "a rehearsal asks before it writes, refuses a queue's own repository, and names an assumption that fails",
  play({ unstarted: true }, async (scene) => {
    const { world, stage } = scene;
    await world.writeConfig();
    const env = world.envFor('cli');
    expect((await runCli(['rehearse', stage.name, '--yes'], env)).stderr).toMatch(/acme\/shop has a queue/);

    stage.double.trouble = { at: '/pulls', status: 422, json: { message: 'No pull requests today' } };
    const { code, stdout } = await rehearse(scene, '--yes', '--json');
    const { outcomes, leftOver } = JSON.parse(stdout);
    expect([code, leftOver, outcomes[0], outcomes[1].result]).toMatchObject([
      1,
      [],
      { result: 'failed', detail: expect.stringContaining('No pull requests today') },
      'not tried',
    ]);
    expect(outcomes).toContainEqual(
      expect.objectContaining({ result: 'not tried', detail: expect.stringContaining("an admin's token") }),
    );

    const calls = stage.double.calls.length;
    const args = [join(__dirname, '../../dist/landq.js'), 'rehearse', stage.name];
    const declined = await new Promise((resolve) =>
      execFile(process.execPath, args, { env: { ...process.env, ...env } }, (_, __, stderr) =>
        resolve(stderr),
      ).stdin.end('n\n'),
    );
    expect(declined).toMatch(/Go on\? [^]*Nothing was written/);
    expect(stage.double.calls.slice(calls).map(({ name }) => name)).toEqual(['GET /api/v3/user']);
    expect(await world.repo.onRemote('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
  }),
);
