// Prints what a sandboxed command gets from a web server that it finds by name. sandbox.test.ts starts this in a network
// of its own, and gives it the addresses for the name server and the web server.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Fixture, outputOf } from './index';

const [nameServer = '', webServer = ''] = process.argv.slice(2);
const HEADER_BYTES = 12;

/** Gives the web server's address for every name. */
function answerTo(query: Buffer): Buffer {
  const question = query.subarray(HEADER_BYTES, query.indexOf(0, HEADER_BYTES) + 5);
  const isForIpv4 = question.readUInt16BE(question.length - 4) === 1;
  const header = [...query.subarray(0, 2), 0x81, 0x80, 0, 1, 0, Number(isForIpv4), 0, 0, 0, 0];
  const record = [0xc0, HEADER_BYTES, 0, 1, 0, 1, 0, 0, 0, 9, 0, 4, ...webServer.split('.').map(Number)];
  return Buffer.from([...header, ...question, ...(isForIpv4 ? record : [])]);
}

async function main(): Promise<void> {
  const dns = createSocket('udp4', (query, { port, address }) => dns.send(answerTo(query), port, address));
  const web = createServer((_, response) => response.end('the outside'));
  await Promise.all([
    once(dns.bind(53, nameServer), 'listening'),
    once(web.listen(80, webServer), 'listening'),
  ]);
  const fixture = await Fixture.create();
  const call = `node -e 'fetch("http://shop.test").then((answer) => answer.text()).then(console.log)'`;
  console.log(await outputOf(await fixture.checkOut(), call).finally(fixture.remove));
  process.exit(0);
}

void main();
