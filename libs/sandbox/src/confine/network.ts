import { existsSync, readFileSync } from 'node:fs';

export const RESOLVER_FILE = '/etc/resolv.conf';

/** With an address of its own, and not a copy of the machine's, a command reaches the machine as others do. */
const ADDRESSES = ['--address', '10.0.2.100', '--netmask', '24', '--gateway', '10.0.2.2'];
const DNS_FORWARDER = '10.0.2.3';

const machineResolver = (): string => (existsSync(RESOLVER_FILE) ? readFileSync(RESOLVER_FILE, 'utf8') : '');

/** A name server on the machine's loopback is out of reach. Old versions of pasta break any other if they forward. */
const forwardsDns = (): boolean => /^nameserver\s+127\./m.test(machineResolver());

/** The resolver's settings for a command with a network of its own. */
export const resolverText = (): string =>
  forwardsDns()
    ? machineResolver().replace(/^nameserver\s.*$/gm, `nameserver ${DNS_FORWARDER}`)
    : machineResolver();

/** The ports of those URLs that point at this machine's loopback, such as a local proxy or registry. */
export function loopbackPortsOf(urls: string[]): number[] {
  return urls.flatMap((text) => {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (!url || !['localhost', '127.0.0.1', '[::1]'].includes(url.hostname)) return [];
    return Number(url.port || (url.protocol === 'https:' ? 443 : 80));
  });
}

function listensOnIpv4(ports: number[]): boolean {
  const listeners = readFileSync('/proc/net/tcp', 'utf8').matchAll(/:(\w{4}) 0{8}:0000 0A /g);
  return [...listeners].some(([, port]) => ports.includes(parseInt(String(port), 16)));
}

/** The words that run a program with a loopback of its own, on which only `hostPorts` lead to the machine's. */
export function privateNetwork(pasta: string, hostPorts: number[]): string[] {
  const ports = [...new Set(hostPorts)];
  return [
    ...[pasta, '--quiet', '--foreground', '--config-net', '--no-map-gw', ...ADDRESSES],
    ...(forwardsDns() ? ['--dns-forward', DNS_FORWARDER] : []),
    // Root needs no user namespace, in which other users' files would be out of its reach.
    ...(process.getuid?.() === 0 ? ['--runas', '0', '--netns-only'] : []),
    // pasta accepts on ::1 even if the machine does not, and a client of "localhost" would then not try 127.0.0.1.
    ...(ports.length > 0 && listensOnIpv4(ports) ? ['--ipv4-only'] : []),
    ...['--tcp-ports', 'none', '--udp-ports', 'none', '--udp-ns', 'none'],
    ...['--tcp-ns', ports.join(',') || 'none', '--'],
  ];
}
