import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { hasWholeSandbox, isRunningWith, testWith, testWithSandbox, waitFor } from '@landq/testing';
import { Fixture, outputOf } from '../testing';

const sandboxTest = testWithSandbox();

let fixture;
beforeEach(async () => {
  fixture = await Fixture.create();
  writeFileSync(join(fixture.shared, 'secret'), 'hunter2');
});
afterEach(() => fixture.remove());

function plant(files) {
  for (const [name, text] of Object.entries(files)) {
    const file = join(fixture.home, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: 0o755 });
  }
}

async function serving(address, work) {
  const server = createServer((_, response) => response.end('the machine'));
  await once(server.listen(address), 'listening');
  await work(server.address().port).finally(() => server.close());
}

const get = (options) =>
  `node -e 'http.get(${JSON.stringify(options)}, (r) => r.pipe(process.stdout)).on("error", () => console.log("no answer"))'`;

test.each(['auto', 'off'])('under %s, a command inherits only what a toolchain needs', async (sandbox) => {
  const inherited = { LC_ALL: 'C', https_proxy: 'http://proxy.invalid', SSL_CERT_FILE: '/etc/ca.pem' };
  Object.assign(fixture.host.userEnv, inherited, {
    DATABASE_URL: 'x',
    SSH_AUTH_SOCK: 'x',
    NODE_OPTIONS: 'x',
  });
  const output = await outputOf(await fixture.checkOut('main', { sandbox, env: { MODE: 'test' } }), 'env');
  const env = Object.fromEntries(output.split('\n').map((line) => line.split(/=(.*)/)));
  expect(env).toMatchObject({ ...inherited, CI: 'true', MODE: 'test' });
  expect(
    Object.keys(env)
      .filter((name) => !/^(PWD|OLDPWD|SHLVL|_)$/.test(name))
      .sort(),
  ).toEqual([...Object.keys(inherited), 'CI', 'MODE', 'HOME', 'PATH', 'TMPDIR'].sort());
  expect(env.HOME === fixture.home).toBe(sandbox === 'off');
});

sandboxTest("a command cannot see landq's files, other checkouts or other processes", async () => {
  const neighbour = await fixture.checkOut('main', { sandbox: 'off' });
  const look = `cat "$SHARED/secret" 2>/dev/null; ls '${fixture.dataDir}' '${neighbour.dir}' 2>/dev/null | grep -v '^/\\|^$' | sort
    [ -e /proc/${process.pid} ] && echo landq; true`;
  expect(await outputOf(await fixture.checkOut('main', { sandbox: 'off' }), look)).toBe(
    'hunter2README\nclone.git\nlandq',
  );
  const opened = { readable: [fixture.folder] };
  expect(await outputOf(await fixture.checkOut('main', opened), look)).toBe('');
});

sandboxTest(
  "it runs the tools in its user's home, and reads none of the credentials beside them",
  async () => {
    const credentials = [
      '.ssh/id_ed25519',
      '.git-credentials',
      '.cargo/credentials.toml',
      '.local/share/keyring',
      '.nvm/versions/node/v20/etc/npmrc',
    ];
    plant({
      ...Object.fromEntries(credentials.map((name) => [name, 'made-up-key'])),
      '.npmrc': 'registry=https://npm.invalid/\n//npm.invalid/:_authToken=made-up-key\n',
      '.cargo/bin/proxy': '#!/bin/sh\ncat "$HOME/.rustup/toolchain"',
      '.rustup/toolchain': 'rust ',
      '.pyenv/shims/shim': `#!/bin/sh\ncat '${fixture.home}/.pyenv/versions/3'`,
      '.pyenv/versions/3': 'python ',
      '.local/lib/node_modules/tool/cli': '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../helper"',
      '.local/lib/node_modules/helper': 'node',
    });
    mkdirSync(join(fixture.home, '.local/bin'));
    symlinkSync('../lib/node_modules/tool/cli', join(fixture.home, '.local/bin/tool'));
    const folders = ['.cargo/bin', '.nvm/versions/node/v20/bin', '.pyenv/shims', '.local/bin'].map((folder) =>
      join(fixture.home, folder),
    );
    fixture.host.userEnv.PATH = [...folders, fixture.home, process.env.PATH].join(':');

    const checkout = await fixture.checkOut();
    expect(await outputOf(checkout, 'proxy && shim && tool')).toBe('rust python node');
    expect(
      await outputOf(
        checkout,
        `for home in ~ '${fixture.home}'; do (cd $home; cat ${credentials.join(' ')} .npmrc 2>/dev/null); done; true`,
      ),
    ).toBe('registry=https://npm.invalid/');
  },
);

sandboxTest('nothing that it writes outside `writable` reaches the machine or a later command', async () => {
  plant({ '.pyenv/version': '3' });
  const name = `landq-litter-${process.pid}`;
  const places = [
    '$HOME',
    fixture.home,
    '$HOME/.pyenv',
    '/tmp',
    '/var/tmp',
    '/dev/shm',
    '/usr/local',
    '$SHARED',
  ];
  const each = (work) => `for place in ${places.join(' ')}; do ${work}; done 2>/dev/null; true`;

  const written = await outputOf(await fixture.checkOut(), each(`touch $place/${name} && echo $place`));
  expect(written.split('\n')).toEqual(expect.arrayContaining(['/tmp', '/var/tmp', '/dev/shm', fixture.home]));
  for (const sandbox of ['auto', 'off']) {
    const found = await outputOf(await fixture.checkOut('main', { sandbox }), each(`ls $place/${name}`));
    expect(found).toBe(join(fixture.shared, name));
  }
});

sandboxTest("a program that asks for the account's home, as Java does, gets the command's", async () => {
  const same = `node -p 'os.userInfo().homedir === process.env.HOME'`;
  expect(await outputOf(await fixture.checkOut(), same)).toBe('true');
});

sandboxTest('its /tmp is open to every user, as a real one is', async () => {
  expect(await outputOf(await fixture.checkOut(), 'stat -c %a /tmp')).toBe('1777');
});

sandboxTest('`readable` opens a file of the home, at its usual place and read-only', async () => {
  plant({ '.m2/settings.xml': 'opened', '.m2/other': 'closed' });
  const checkout = await fixture.checkOut('main', { readable: [join(fixture.home, '.m2/settings.xml')] });
  const look = 'echo spoilt >> ~/.m2/settings.xml; cat ~/.m2/*; mkdir ~/.m2/repository';
  expect(await outputOf(checkout, `{ ${look}; } 2>/dev/null`)).toBe('opened');
});

sandboxTest('it can fetch from a remote that is a path, and cannot push there by any name', async () => {
  const checkout = await fixture.checkOut('main', { writable: [fixture.folder] });
  const tip = await fixture.repo.tip();
  const pushes = ['origin', fixture.repo.remote, `file://${fixture.repo.remote}`].map(
    (remote) => `git push --quiet '${remote}' HEAD:main 2>/dev/null && echo pushed`,
  );
  const output = await outputOf(
    checkout,
    `git commit -q --allow-empty -m mine; ${pushes.join('; ')}; git fetch -q`,
  );
  expect([output, await fixture.repo.tip()]).toEqual(['', tip]);
});

sandboxTest("it has a loopback of its own, and `hostPorts` lead to the machine's", () =>
  serving({ host: '127.0.0.1', port: 0 }, async (port) => {
    const listen = `node -e 'net.createServer().listen(${port}, "127.0.0.1", () => process.exit(0))'`;
    const call = get({ host: 'localhost', port });
    expect(await outputOf(await fixture.checkOut(), `${listen} && ${call}`)).toBe('no answer');
    expect(await outputOf(await fixture.checkOut('main', { hostPorts: [port] }), call)).toBe('the machine');

    fixture.host.userEnv.HTTP_PROXY = `127.0.0.1:${port}`;
    expect(await outputOf(await fixture.checkOut(), call)).toBe('the machine');
  }),
);

const OWN_NETWORK = 'unshare --net --mount';
const ADDRESS = '10.9.9.1';
const networkTest = testWith(
  'the sandbox, ip and the right to make networks',
  `${hasWholeSandbox()} && ${OWN_NETWORK} ip link`,
);

for (const nameServer of [ADDRESS, '127.0.0.53']) {
  networkTest(`it reaches the outside by name, with a name server at ${nameServer}`, async () => {
    const resolver = join(fixture.folder, 'resolv.conf');
    writeFileSync(resolver, `nameserver ${nameServer}\n`);
    const script = `ip link add near type veth peer name far && ip address add ${ADDRESS}/24 dev near &&
      for link in lo near far; do ip link set $link up; done && ip route add default via 10.9.9.2 &&
      mount --bind '${resolver}' /etc/resolv.conf && exec node --import tsx "$0" ${nameServer} ${ADDRESS}`;
    const args = [
      ...OWN_NETWORK.split(' ').slice(1),
      'sh',
      '-c',
      script,
      join(__dirname, '../testing/reach-outside.ts'),
    ];
    expect((await promisify(execFile)('unshare', args)).stdout).toBe('the outside\n');
  });
}

sandboxTest("it reaches the machine's unix sockets only in a folder that is opened", () => {
  const socketPath = join(fixture.shared, 'socket');
  return serving({ path: socketPath }, async () => {
    expect(await outputOf(await fixture.checkOut(), get({ socketPath }))).toBe('the machine');
    expect(await outputOf(await fixture.checkOut('main', { writable: [] }), get({ socketPath }))).toBe(
      'no answer',
    );
  });
});

sandboxTest('a command that signals its whole group has not passed', async () => {
  const checkout = await fixture.checkOut();
  const run = (command) => checkout.run({ command, timeoutMs: 60_000, onOutput: () => undefined });
  expect(await run('exit 7')).toMatchObject({ code: 7 });
  expect(await run("trap '' TERM; kill 0; sleep 1; exit 1")).not.toMatchObject({ code: 0 });
});

sandboxTest('all that a command printed is read, however soon it then ends', async () => {
  expect((await outputOf(await fixture.checkOut(), 'seq 200000')).split('\n')).toHaveLength(200_000);
});

sandboxTest('a sandbox that cannot be made is no result of the command', async () => {
  const checkout = await fixture.checkOut('main', { hostPorts: [0x10000] });
  await expect(outputOf(checkout, 'true')).rejects.toThrow('the sandbox could not be made');
});

sandboxTest('a daemon ends with the command that started it', async () => {
  const checkout = await fixture.checkOut();
  const daemon = await outputOf(
    checkout,
    `setsid sh -c 'echo "$$@$TMPDIR" > id.new && mv id.new id && exec sleep 600' >/dev/null 2>&1 &
     until [ -e id ]; do sleep 0.02; done; cat id`,
  );
  expect(daemon).toMatch(/^\d+@\//);
  await waitFor('the daemon to end', () => !isRunningWith(daemon));
});

sandboxTest('a command that is stopped gets SIGTERM first, and can clean up', async () => {
  const checkout = await fixture.checkOut();
  const controller = new AbortController();
  const result = await checkout.run({
    command: "trap 'echo cleaned > result; exit' TERM; echo ready; while :; do sleep 0.05; done",
    timeoutMs: 60_000,
    signal: controller.signal,
    onOutput: () => controller.abort(),
  });
  expect([result, readFileSync(join(checkout.dir, 'result'), 'utf8')]).toEqual([
    { outcome: 'aborted' },
    'cleaned\n',
  ]);
});
