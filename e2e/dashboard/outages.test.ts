import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { story } from '../support';
import { browserTest, button, inBrowser, shows } from './suite';

/** Stands between landq and MySQL. While it is frozen it passes nothing on and closes nothing, as a stopped server does. */
async function freezableProxy(mysqlUrl) {
  const url = new URL(mysqlUrl);
  const path = url.searchParams.get('socketPath');
  const upstream = path ? { path } : { host: url.hostname, port: Number(url.port) };
  let held;
  const server = createServer((near) => {
    const far = connect(upstream);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('data', (bytes) => (held ? held.push(() => to.write(bytes)) : to.write(bytes)));
      from.on('error', () => undefined).on('close', () => to.destroy());
    }
  })
    .listen(0, '127.0.0.1')
    .unref();
  await once(server, 'listening');
  url.searchParams.delete('socketPath');
  url.host = `127.0.0.1:${server.address().port}`;
  const thaw = () => {
    for (const send of held ?? []) send();
    held = undefined;
  };
  return { url: url.href, freeze: () => (held = []), thaw };
}

let proxy;
const prepare = async (world) => {
  proxy = await freezableProxy(world.store.mysqlUrl);
  world.options.env = { LANDQ_MYSQL_URL: proxy.url };
};

browserTest(
  'when MySQL or landq hangs, the page says that it is not live, why and since when, and its clocks stop',
  story(
    { prepare, queue: { build: { external: true } } },
    inBrowser(async (page, world) => {
      const a = await world.land('a');
      const build = await world.ci.running(a);
      await shows(page, 'Waiting for build 1');
      const isLive = () => page.getByRole('status').getByText('Live', { exact: true }).waitFor();
      const waited = () => page.locator('.row-times small').first().textContent();

      proxy.freeze();
      try {
        await shows(page.getByRole('alert'), /Not live since .*\d:\d\d.*: MySQL does not answer/);
        const shown = await waited();
        const ready = await fetch(`${world.api.connection.url}/readyz`);
        expect([ready.status, (await ready.json()).error.message]).toEqual([
          503,
          expect.stringContaining('MySQL does not answer'),
        ]);
        expect(await waited()).toBe(shown);
        await page.reload();
        await shows(page.getByRole('alert'), 'Not live: MySQL does not answer');
      } finally {
        proxy.thaw();
      }
      await isLive();

      const { pid } = world.processes.get('up');
      process.kill(pid, 'SIGSTOP');
      await shows(page.getByRole('alert'), 'landq, or the network to it, does not answer').finally(() =>
        process.kill(pid, 'SIGCONT'),
      );
      await isLive();
      await world.api.report(build.id, { status: 'passed' });
      await shows(page, 'Nothing is in flight');

      await world.stop();
      await button(page, 'Sign out').click();
      await shows(page, 'The session lives on');
      await world.launch('up');
    }),
  ),
);
