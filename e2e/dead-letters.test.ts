import { waitFor } from '@landq/testing';
import { story } from './support';

const options = { expectErrors: true };

/** Makes MySQL refuse some writes every time, as a bug in a handler would. Returns a function that undoes it. */
async function breakWrites(world, event, condition) {
  const { db } = world.store;
  await db.run(
    `CREATE TRIGGER broken BEFORE ${event} FOR EACH ROW
     IF ${condition} THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'a bug'; END IF`,
  );
  return () => db.run('DROP TRIGGER broken');
}

const reconciled = (world, n = 1) =>
  waitFor(`dead letter ${n}`, async () => {
    const letter = await world.api.deadLetter(n);
    return letter.resolution !== null && letter;
  });

test(
  "batch: the request that it names ends as an error, and dlq's answer is not swallowed by the live handler's",
  story(options, async (world) => {
    await breakWrites(world, 'INSERT ON batches', 'NEW.n IN (1, 4)');
    world.ci.runFreely();
    await world.repo.commit('a', { 'a.txt': '' });
    await world.repo.commit('b', { 'b.txt': '' });
    const [a, b] = [await world.submit('a'), await world.submit('b')];

    expect(await world.outcomes(a, b)).toEqual(['error', 'landed']);
    expect((await world.api.request(a)).reason).toMatchObject({
      kind: 'internal',
      message: expect.stringMatching(/a bug/),
    });
    expect(await world.intentIds('batch')).toEqual(['main/1', 'main/2', 'main/1/dlq/1']);
    expect(await world.intentIds('conclude')).toContain('main/batch/1/dlq/1');

    expect((await world.cli('dlq')).stdout).toMatch(/^1 +batch +main\/\d +no +.*a bug/m);
    expect((await world.cli('dlq', 'explain', '1')).stdout).toContain('main/1 was ended as an error.');
    expect((await world.cli('watch', a)).code).toBe(3);

    const countOpen = async () => {
      const { url, token } = world.api.connection;
      const metrics = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
      return /landq_dead_letters.* (\d+)/.exec(await metrics.text())[1];
    };
    expect(await countOpen()).toBe('1');
    await world.ended((await world.api.retry(a)).id);
    expect(await countOpen()).toBe('0');
    expect((await world.api.deadLetter(1)).outcome).toBe('Its change landed as main/3.');

    await world.ended(await world.land('c'));
    expect((await world.api.deadLetters({ state: 'open' })).items).toMatchObject([{ id: 2, outcome: null }]);
    expect((await world.cli('dlq', 'dismiss', '2', '--reason', 'known')).code).toBe(0);
    expect((await world.api.deadLetter(2)).outcome).toBe('admin dismissed it: known');
    expect(await countOpen()).toBe('0');
    await expect(world.api.dismissDeadLetter(2)).rejects.toThrow('Dead letter 2 is closed already.');
  }),
);

test(
  'build: a candidate that cannot be made ends its request, and wakes the one behind it',
  story(options, async (world) => {
    await world.store.db.run(
      `CREATE TRIGGER damage BEFORE INSERT ON batches FOR EACH ROW
       IF NEW.n = 1 THEN SET NEW.recipes = REPLACE(NEW.recipes, '"author"', '"damaged"'); END IF`,
    );
    world.ci.runFreely();
    const [a, b] = [await world.land('a'), await world.land('b')];

    expect(await world.outcomes(a, b)).toEqual(['error', 'landed']);
    expect(await reconciled(world)).toMatchObject({ topic: 'build', entity: 'main/batch/1' });
  }),
);

test.each([
  ['speculate', 'INSERT ON builds', 'TRUE'],
  ['build', 'UPDATE ON builds', "NEW.status = 'running'"],
  ['runway', 'UPDATE ON landings', "NEW.state = 'pushing'"],
  ['merge-signal', 'UPDATE ON landings', "NEW.state = 'recorded'"],
])('%s: a fault of the whole queue pauses it and blames nobody', (topic, event, condition) =>
  story(options, async (world) => {
    const mend = await breakWrites(world, event, condition);
    world.ci.runFreely();
    const a = await world.land('a');

    expect(await reconciled(world)).toMatchObject({
      topic,
      resolution: expect.stringMatching(/queue was paused/),
    });
    await world.waitingOn(a, /to be resumed.*dead letter 1.*a bug/);
    await expect(world.api.dismissDeadLetter(1)).rejects.toThrow('a message that the queue needs');
    await mend();
    if (topic === 'speculate')
      expect((await world.cli('dlq', 'redrive', '1')).stdout).toContain('still paused');
    await world.api.resume();

    expect(await world.outcomes(a)).toEqual(['landed']);
    expect(await world.repo.log()).toEqual(['a']);
    await world.quiet();
    expect((await world.api.deadLetter(1)).outcome).toBe('It was redriven, and delivered.');
  })(),
);

test(
  'runway: there is no verdict while the push is unsettled',
  story(options, async (world) => {
    const mend = await breakWrites(world, 'UPDATE ON landings', "NEW.state = 'finished'");
    world.ci.runFreely();
    const a = await world.land('a');

    expect((await reconciled(world)).resolution).toMatch(/not settled, so there is no verdict/);
    expect((await world.api.cancel(a)).status).toBe('landing');
    await world.api.redrive(1);
    const again = await waitFor('it to fail again', async () =>
      /failed again as dead letter (\d+)/.exec((await world.api.deadLetter(1)).outcome),
    );
    await mend();
    await world.api.redrive(Number(again[1]));

    expect(await world.outcomes(a)).toEqual(['landed']);
    expect(await world.repo.log()).toEqual(['a']);
    expect(await world.intentIds('runway')).toContain('main/batch/1/dlq/1');
  }),
);

test(
  'conclude: the verdict stands, since an error in its place would be a lie about git',
  story(options, async (world) => {
    await breakWrites(world, 'UPDATE ON messages', "NEW.topic = 'conclude' AND NEW.state = 'consumed'");
    world.ci.runFreely();

    expect(await world.outcomes(await world.land('a'))).toEqual(['landed']);
    expect(await reconciled(world)).toMatchObject({ topic: 'conclude' });
  }),
);
