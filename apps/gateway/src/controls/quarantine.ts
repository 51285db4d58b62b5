import {
  isoTime,
  LIMITS,
  type NewQuarantine,
  replan,
  testLabel,
  type TestView,
  UserError,
} from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { testView } from '@landq/queue';
import { isQuarantined } from '@landq/runs';
import {
  type Doer,
  findJobTests,
  findBuild,
  listLiveFailures,
  listTests,
  type LockedQueue,
  newTestRow,
  recordAction,
  retireJobs,
  storeTests,
  type TestRow,
} from '@landq/storage';

const DAY_MS = 24 * 3_600_000;

/** Finds the one test that a person means by its ID, its name, or its class and name together. */
function testNamed(tests: TestRow[], written: string): TestRow {
  const spellings = (test: TestRow): string[] => [
    ...[test.id, test.name.trim(), testLabel(test)],
    ...[' ', '.', '::', '#', ' > '].map((between) => `${test.classname}${between}${test.name}`),
  ];
  const [test, ...others] = tests.filter((known) => spellings(known).includes(written.trim()));
  if (!test) {
    const hint = 'To quarantine a test that has not failed yet, give its classname too.';
    throw new UserError('not-found', `No test named ${JSON.stringify(written)} has failed. ${hint}`);
  }
  if (others.length === 0) return test;
  const choices = [test, ...others].slice(0, 10).map((each) => `${each.id} (${testLabel(each)})`);
  throw new UserError('invalid', `Several tests have that name. Give the ID of one: ${choices.join(', ')}.`);
}

/** A failure that still holds up the line is built again, now that the test can be left out. */
async function forgetFailuresOf({ tx, queue, state }: LockedQueue, id: string): Promise<void> {
  const failures = (await listLiveFailures(tx, queue)).map(({ n }) => n);
  const blaming = [...(await findJobTests(tx, queue, failures))].filter(([, { blamed }]) =>
    blamed.includes(id),
  );
  if (blaming.length === 0) return;
  await retireJobs(
    tx,
    queue,
    blaming.map(([n]) => n),
  );
  await publish(tx, replan, { queue, cause: ['quarantined', ++state.lastOccasion] });
}

/** A command may need these to find a test, and only the reports of its failures have them. */
async function placeOf(
  { tx, queue }: LockedQueue,
  { id, history: [last] }: TestRow,
): Promise<{ suite?: string; file?: string }> {
  const build = last && (await findBuild(tx, queue, last.id, last.kind));
  const reports = [...(await findJobTests(tx, queue, build?.jobs ?? [])).values()].map(
    ({ report }) => report,
  );
  const { suite, file } =
    reports.flatMap(({ failed, retried }) => [...failed, ...retried]).find((test) => test.id === id) ?? {};
  return { suite, file };
}

export async function quarantineTest(
  locked: LockedQueue,
  wanted: NewQuarantine,
  actor: string,
): Promise<TestView> {
  const { tx, queue, now } = locked;
  const until = Date.parse(wanted.until);
  if (until <= now) throw new UserError('invalid', 'until: must be in the future');
  if (until > now + LIMITS.quarantineDays * DAY_MS)
    throw new UserError('invalid', `until: is over the limit of ${LIMITS.quarantineDays} days from now`);

  const tests = await listTests(tx, queue);
  if (tests.filter(isQuarantined).length >= LIMITS.quarantinedTests)
    throw new UserError(
      'wrong-state',
      `${queue} is at its limit of ${LIMITS.quarantinedTests} quarantined tests.`,
    );
  const { classname, reason } = wanted;
  const fresh = classname === undefined ? undefined : newTestRow(queue, { classname, name: wanted.test });
  const known = fresh ? (tests.find(({ id }) => id === fresh.id) ?? fresh) : testNamed(tests, wanted.test);

  const test = {
    ...known,
    quarantine: {
      reason,
      by: actor,
      at: isoTime(now),
      until: isoTime(until),
      ...(await placeOf(locked, known)),
    },
    keepFrom: until,
  };
  await storeTests(tx, [test]);
  await forgetFailuresOf(locked, test.id);
  await recordAction(
    locked,
    'quarantine',
    { actor, reason },
    `quarantined ${testLabel(test)} until ${isoTime(until)}`,
  );
  return testView(test);
}

export async function liftQuarantine(locked: LockedQueue, written: string, doer: Doer): Promise<TestView> {
  const { tx, queue, now } = locked;
  const known = testNamed(await listTests(tx, queue), written);
  if (!isQuarantined(known)) throw new UserError('wrong-state', `${testLabel(known)} is not quarantined.`);
  const test = { ...known, quarantine: null, keepFrom: now };
  await storeTests(tx, [test]);
  await recordAction(locked, 'lift-quarantine', doer, `lifted the quarantine of ${testLabel(test)}`);
  return testView(test);
}
