import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';

export const REGISTRY_TOKEN = 'made-up-registry-token';

type Manifest = Record<string, unknown>;

/** A private npm registry on loopback. It serves version 1.0.0 of each package, and only with the token. */
export class Registry {
  /** The packages whose archives cannot be had for now. */
  readonly down = new Set<string>();
  downloads = 0;
  private readonly packages = new Map<string, { manifest: Manifest; archive: Buffer }>();
  private readonly server: Server = createServer(({ url = '', headers }, response) => {
    const [, name = '', isArchive] = /^\/([^/]*)(\/-\/)?/.exec(url) ?? [];
    const found = this.packages.get(name);
    if (headers.authorization !== `Bearer ${REGISTRY_TOKEN}`) return void response.writeHead(401).end('{}');
    if (!found || (isArchive && this.down.has(name))) return void response.writeHead(404).end('{}');
    if (isArchive) this.downloads++;
    const integrity = `sha512-${createHash('sha512').update(found.archive).digest('base64')}`;
    const version = {
      ...found.manifest,
      dist: { integrity, tarball: `${this.url}${name}/-/${name}-1.0.0.tgz` },
    };
    const listing = { name, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } };
    response.end(isArchive ? found.archive : JSON.stringify(listing));
  });

  constructor(private readonly folder: string) {}

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/`;
  }

  /** Starts it, and makes a home whose `.npmrc` signs in to it. */
  async start(): Promise<string> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    const home = join(this.folder, 'home');
    mkdirSync(home);
    const login = `${this.url.replace('http:', '')}:_authToken=${REGISTRY_TOKEN}`;
    writeFileSync(join(home, '.npmrc'), `registry=${this.url}\n${login}\nupdate-notifier=false\n`);
    return home;
  }

  publish(name: string, more: Manifest = {}, files: Record<string, string> = {}): void {
    const manifest = { name, version: '1.0.0', ...more };
    const dir = mkdtempSync(join(this.folder, 'package-'));
    const all = { 'package.json': JSON.stringify(manifest), 'index.js': 'module.exports = 1;', ...files };
    for (const [name, text] of Object.entries(all)) {
      const file = join(dir, 'package', name);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
    }
    this.packages.set(name, { manifest, archive: execFileSync('tar', ['-cz', 'package'], { cwd: dir }) });
  }

  close(): void {
    this.server.close().closeAllConnections();
  }
}
