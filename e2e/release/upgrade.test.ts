import { join } from 'node:path';
import { upgrade } from './observe/upgrade';
import { testServers } from './support/database';
import { Pin, pinnedVersions } from './support/pin';

/**
 * Release 0.1.0 gave a landing time even behind a build that had outrun its estimate, as those of the pin have. Its
 * median also counted changes that were on the target already, as landings that took no time.
 */
const corrected = (facts) =>
  JSON.parse(JSON.stringify(facts), (key, value) =>
    (key === 'expectedAt' && value === 'TIME') || key === 'p50Sec' ? undefined : value,
  );

/** A call to a tool may now wait for longer, and every length that a release took is still taken. */
const withLongerWaits = (facts) =>
  JSON.parse(JSON.stringify(facts), (key, value) =>
    key === 'waitSeconds' ? { ...value, maximum: 14_400 } : value,
  );

describe.each(pinnedVersions())('on what release %s stored', (version) => {
  const pin = Pin.of(version);
  const observed = {};
  let fault;

  // One run serves every test. A fault in a late step leaves the facts of the earlier ones to be compared.
  beforeAll(async () => {
    const onFacts = (name, facts) => (observed[name] = facts);
    await upgrade(pin, join(__dirname, '../..'), testServers(), onFacts).catch((error) => (fault = error));
  }, 300_000);

  test('landq starts, does its work and logs no error', () => {
    if (fault) throw fault;
    expect(Object.keys(observed)).not.toEqual([]);
  });

  test.each([
    ['every stored row reads as it did', 'stored'],
    ['the work in flight ends as it did, and passed builds still count', 'outcomes'],
    ['routes keep their roles, parameters and replies', 'routes'],
    ['commands keep their exit codes and output', 'exit-codes'],
    ['new events keep their fields', 'events'],
    ['new webhooks keep their bodies', 'webhooks'],
    ["agents' methods, events and MCP tools keep their meaning", 'agent-protocol'],
    ['metrics keep their names, types and labels', 'metrics'],
  ])('%s', (_, name) => {
    const facts = withLongerWaits(pin.facts(name));
    expect(observed[name]).toMatchObject(version === '0.1.0' ? corrected(facts) : facts);
  });
});
