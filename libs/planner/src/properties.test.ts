import fc from 'fast-check';
import { explain } from './explain';
import { unionOf } from './scopes';
import { ModelQueue } from './testing/model-queue';
import { affects, holds, isBroken } from './testing/tree';

const NAMES = ['a', 'b', 'c'];
const sometimes = (arbitrary, odds) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: odds }, { arbitrary, weight: 1 });
const weighted = (weight, kind, fields = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), which: fc.nat(50), ...fields }),
});
const scopes = fc.oneof(
  { arbitrary: fc.subarray(NAMES, { minLength: 1, maxLength: 2 }), weight: 5 },
  { arbitrary: fc.constant(['*']), weight: 1 },
);

const event = fc.oneof(
  weighted(10, 'submit', {
    scopes,
    estimateSec: fc.constantFrom(0, 0.001, 60, 600, 600, 6000),
    passRate: fc.constantFrom(0.92, 0.92, 0.92, 0.55, 0, 1),
    priority: fc.constantFrom(0, 0, 0, 0, 1, 5, -1),
    untrusted: sometimes(fc.constant(true), 7),
    flaw: sometimes(
      fc.constantFrom('breaks', 'breaks', 'clash', 'conflict', 'requires', 'fixes', 'hangs', 'unwelcome'),
      2,
    ),
  }),
  weighted(10, 'finish'),
  weighted(4, 'land'),
  weighted(3, 'stop'),
  weighted(3, 'wait', { sec: fc.constantFrom(1, 300, 5000) }),
  weighted(1, 'refuse'),
  weighted(1, 'lose'),
  weighted(1, 'try'),
  weighted(1, 'end a try'),
  weighted(1, 'cancel'),
  weighted(1, 'pause'),
  weighted(1, 'freeze', { allowPriority: fc.constantFrom(1, 1, 5, Infinity, -Infinity) }),
  weighted(1, 'push', { scopes: fc.oneof(scopes, fc.constant([])), red: sometimes(fc.constant(true), 2) }),
);

const each = { name: 'test', reads: 'each-scope' };
const lint = { name: 'lint', reads: 'tree' };
const matrix = fc.option(
  fc.record({
    rules: fc.constantFrom(
      [each],
      [each, lint],
      [{ ...each, needs: ['lint'] }, lint],
      [each, { name: 'e2e', reads: ['a', 'b'], shards: 2, needs: ['test'] }],
      [
        { name: 'ab', reads: ['a', 'b'] },
        { name: 'c', reads: ['c'] },
      ],
    ),
    listed: fc.constantFrom(NAMES, NAMES, ['*']),
  }),
  { nil: undefined, freq: 2 },
);

const pick = (items, which) => items[which % items.length];
const named = (list, which) => pick(list.includes('*') ? NAMES : list, which);
const placeOf = ({ place, id }) => place ?? id;
const share = (a, b) => a.scopes.some((scope) => affects(b.scopes, scope));

function submit(queue, { flaw, which, scopes, estimateSec, passRate, priority, untrusted }) {
  const batch = { scopes, estimateSec, passRate, priority, untrusted };
  const scope = named(scopes, which);
  const other = pick(
    queue.batches.filter((ahead) => affects(ahead.scopes, scope)),
    which,
  );
  const red = queue.tip.find((edit) => edit.breaks && affects(scopes, edit.breaks));
  if (flaw === 'breaks') batch.breaks = scope;
  if (flaw === 'hangs') batch.hangs = true;
  if (flaw === 'unwelcome') batch.isUnwelcome = true;
  if (flaw === 'fixes') batch.fixes = red?.id;
  if (flaw === 'clash' && other) batch.clash = { with: other.id, scope };
  if (flaw === 'conflict') batch.conflictsWith = other?.id;
  if (flaw === 'requires' && other) {
    Object.assign(batch, { requires: [other.id], scopes: unionOf(scopes, other.scopes) });
  }
  queue.submit(batch);
}

function play(queue, step) {
  const { kind, which } = step;
  const some = (items, act) => items.length > 0 && act(pick(items, which));
  if (kind === 'submit') submit(queue, step);
  if (kind === 'finish') some(queue.running, (job) => queue.finish(job));
  if (kind === 'lose') some(queue.running, (job) => queue.removeJob(job));
  if (kind === 'stop')
    some(
      queue.jobs.filter((b) => b.status === 'stopping'),
      (b) => queue.removeJob(b),
    );
  if (kind === 'cancel')
    some(
      queue.batches.filter((b) => !b.landing),
      (b) => queue.cancel(b.id),
    );
  if (kind === 'land' || kind === 'refuse') some(queue.landing, () => queue.settleLanding(kind === 'refuse'));
  if (kind === 'try') queue.submitTry();
  if (kind === 'end a try') some(queue.tries, (each) => queue.endTry(each));
  if (kind === 'wait') queue.nowSec += step.sec;
  if (kind === 'pause') queue.pause(!queue.paused);
  if (kind === 'freeze') queue.freeze(step.allowPriority);
  if (kind === 'push') queue.push({ scopes: step.scopes, breaks: step.red && named(step.scopes, which) });
}

/** Plays random histories to their end, and calls `audit` with every decision on the way. */
function always(
  seed,
  audit,
  { atRest = () => undefined, whileFrozen = () => undefined, examples = [] } = {},
) {
  const histories = fc.array(event, { maxLength: 70, size: 'max' });
  const limits = [fc.constantFrom(1, 2, 4, 12), fc.constantFrom(1, 1, 3, 8)];
  const property = fc.property(
    ...limits,
    histories,
    fc.constantFrom(0, 0, 1),
    matrix,
    (budget, maxChangesPerBuild, steps, retries, jobs) => {
      const queue = new ModelQueue(budget, maxChangesPerBuild);
      Object.assign(queue, { retries, matrix: jobs });
      queue.audit = (decisions) => audit(queue, decisions);
      for (const step of steps) play(queue, step);
      if (queue.paused) queue.pause(false);
      if (queue.batches.some((batch) => batch.frozen)) {
        queue.drain();
        whileFrozen(queue);
        queue.freeze(-Infinity);
      }
      queue.drain();
      atRest(queue);
    },
  );
  fc.assert(property, { seed, examples, numRuns: Number(process.env.PROPERTY_RUNS ?? 120) });
}

const afterRequirements = (queue, ids) =>
  ids.every((id, index) =>
    queue
      .batch(id)
      .requires.every((needed) => holds(queue.tip, needed) || ids.slice(0, index).includes(needed)),
  );

/** The remote refuses a batch, and no other is left whose push could show that it accepts any. */
const isRefusing = (queue) => queue.landing.some(({ isUnwelcome }) => isUnwelcome);

test('nothing frozen lands, and a batch that may land does not wait for the freeze', () => {
  always(7, (queue, { land }) => expect(land.filter((id) => queue.batch(id).frozen)).toEqual([]), {
    whileFrozen(queue) {
      if (!isBroken(queue.tip, ['*']) && !isRefusing(queue))
        expect(queue.batches.filter((batch) => !batch.frozen)).toEqual([]);
    },
  });
});

test('no job that holds an untrusted batch vouches for a trusted one', () => {
  always(8, (queue, { start }) => {
    for (const { batches, vouches } of start) {
      const isUntrusted = batches.map((id) => queue.batch(id).untrusted === true);
      if (isUntrusted.includes(true)) expect(isUntrusted.slice(-vouches)).not.toContain(false);
    }
  });
});

test('every landing passes the gate, and nothing red lands', () => {
  always(1, (queue, { land, retire }) => {
    if (land.length === 0) return;
    const push = land.map((id) => queue.batch(id));
    const kept = queue.jobs.filter((job) => !retire.includes(job.id));
    expect(queue.admits(push, kept)).toBe(true);
    expect(
      isBroken(
        [...queue.tip, ...push],
        push.flatMap((batch) => batch.scopes),
      ),
    ).toBe(false);
    expect(afterRequirements(queue, land)).toBe(true);
    expect(queue.paused || queue.landing.length > 0).toBe(false);
    expect(push.length > 1 && push.some((batch) => batch.alone)).toBe(false);
  });
});

test('no bystander is rejected', () => {
  always(2, (queue, { reject, accuse }) => {
    const jobOf = (id) => queue.jobs.find((job) => job.id === id);
    for (const { batch, job } of reject) {
      if (job === undefined) expect(queue.batch(batch).isUnwelcome).toBe(true);
      else if (jobOf(job).status === 'failed') expect(jobOf(job).standing).toBe('second-try');
    }
    // An accusation is checked when it is made, since the target moves on before it becomes a rejection.
    const headOf = (job) => jobOf(job).batches.findLast((id) => queue.batches.some((b) => b.id === id));
    const findings = [
      ...accuse.map((job) => ({ job, batch: headOf(job) })),
      ...reject.filter(({ job }) => jobOf(job)?.status === 'conflict'),
    ];
    const gone = (batch) =>
      [...findings, ...reject].some((entry) => entry.batch === batch.id) ||
      batch.refusals?.inARow > 0 ||
      queue.jobs.some((job) => job.standing === 'accused' && job.batches.includes(batch.id)) ||
      queue.batches.some((other) => batch.requires.includes(other.id) && gone(other));
    for (const entry of findings) {
      const batch = queue.batch(entry.batch);
      const { status, tests: covers } = jobOf(entry.job);
      if (status === 'conflict') expect(holds(queue.tip, batch.conflictsWith)).toBe(true);
      else if (!batch.hangs)
        expect([isBroken(queue.tip, covers), isBroken([...queue.tip, batch], covers)]).toEqual([false, true]);

      const ahead = queue.batches.filter(
        (other) => placeOf(other) < placeOf(batch) && share(other, batch) && !gone(other),
      );
      expect(ahead.filter((other) => !isBroken(queue.tip, queue.matrix ? ['*'] : other.scopes))).toEqual([]);
    }
  });
});

test('the budget holds, and every path is well formed and new', () => {
  always(3, (queue, { start, release, cancel, retire }) => {
    const jobs = [...queue.jobs, ...queue.tries.flatMap((each) => each.jobs ?? [])];
    const withStatus = (pattern) => jobs.filter(({ status }) => pattern.test(status)).map(({ id }) => id);
    const begun = start.flatMap((build) => build.jobs);
    const taken = withStatus(/running|stopping/).length + release.length;
    expect(taken + begun.filter(({ hasSlot }) => hasSlot).length).toBeLessThanOrEqual(queue.budget);
    expect(withStatus(/waiting|running|stopping/).filter((id) => retire.includes(id))).toEqual([]);
    expect(withStatus(/waiting|running/)).toEqual(expect.arrayContaining(cancel));
    expect(withStatus(/waiting/).filter((id) => !cancel.includes(id))).toEqual(
      expect.arrayContaining(release),
    );
    expect(new Set(begun.map((job) => `${job.batches} ${job.covers}`)).size).toBe(begun.length);
    for (const { batches, vouches } of start) {
      expect(vouches).toBeLessThanOrEqual(Math.min(batches.length, queue.maxChangesPerBuild));
      expect(afterRequirements(queue, batches)).toBe(true);
    }
  });
});

test('every request ends, unless it fails on a red target, and nothing is left over', () => {
  const atRest = (queue) => {
    expect(queue.tries).toEqual([]);
    const outlooks = explain(queue.snapshot());
    for (const batch of queue.batches) {
      if (isRefusing(queue)) {
        const isHeld = (other) =>
          other.isUnwelcome ||
          isBroken(queue.tip, ['*']) ||
          queue.batches.some((lower) => other.requires.includes(lower.id) && isHeld(lower));
        expect(isHeld(batch) || batch.hangs || isBroken([...queue.tip, batch], batch.scopes)).toBe(true);
        continue;
      }
      // A job for overtaking may cover more than the batch's scopes, and the gate counts its failure too.
      const failed = queue.jobs.filter((b) => b.status === 'failed' && b.batches.includes(batch.id));
      const tested = unionOf(batch.scopes, ...failed.map(({ tests }) => tests));
      expect(isBroken(queue.tip, tested)).toBe(true);
      expect(outlooks.get(batch.id).wait.on).toBe('red-target');
      const isWrittenOnAnother = queue.batches.some((other) => batch.requires.includes(other.id));
      expect(isWrittenOnAnother || batch.hangs || isBroken([...queue.tip, batch], tested)).toBe(true);
    }
    if (queue.batches.length === 0) expect(queue.jobs.filter((b) => b.batches.length > 0)).toEqual([]);
  };
  always(4, () => undefined, { atRest });
});

test('a job starts only once the jobs that it needs have passed', () => {
  always(9, (queue, { start, release }) => {
    const starting = [
      ...start.flatMap(({ jobs, standing }) => jobs.filter(({ hasSlot }) => hasSlot && standing === 'open')),
      ...queue.jobs.filter(({ id }) => release.includes(id)),
    ];
    for (const { covers, batches } of starting.filter((job) => job.batches.length > 0)) {
      const { needs = [] } = queue.matrix?.rules.find(({ name }) => covers[0].startsWith(`${name} `)) ?? {};
      const passed = queue.jobs.filter(
        (job) => job.status === 'passed' && job.batches.some((id) => batches.includes(id)),
      );
      expect(passed.map(({ spec }) => spec?.name)).toEqual(expect.arrayContaining(needs));
    }
  });
});

test('every batch has an outlook, with a time that makes sense', () => {
  always(5, (queue) => {
    const outlooks = [...explain(queue.snapshot()).values()];
    expect(outlooks.length).toBe(queue.batches.length);
    expect(outlooks.every(({ landsInSec = 0 }) => Number.isFinite(landsInSec) && landsInSec >= 0)).toBe(true);
  });
});

const submitted = (scopes, more = {}) => {
  const usual = { which: 0, estimateSec: 0, passRate: 0.92, priority: 0 };
  return { kind: 'submit', scopes: [...scopes], ...usual, ...more };
};
const finished = (which = 0) => ({ kind: 'finish', which });

const HEDGE_ON_A_FAILED_STACK = [
  { kind: 'push', which: 0, scopes: ['*'], red: true },
  ...[submitted('ab'), submitted('ac', { flaw: 'requires' }), submitted('c'), finished(4)],
];
const TWO_WAYS_TO_OVERTAKE = [
  ...[submitted('ac'), submitted('b'), submitted('a'), submitted('c', { flaw: 'breaks' })],
  ...[
    submitted('a', { estimateSec: 600, flaw: 'requires' }),
    finished(),
    submitted('*'),
    finished(),
    finished(),
  ],
  ...[submitted('c', { priority: 1 }), finished(9), { kind: 'wait', sec: 5000 }, finished(), finished(9)],
];
const OVERDUE_BUILD_OF_ONE_SCOPE = [
  ...[submitted('*', { passRate: 0, flaw: 'breaks' }), submitted('b'), submitted('bc')],
  ...[{ kind: 'wait', sec: 5000 }, submitted('a')],
];

test('with no new event, jobs are not started and stopped for ever', () => {
  const stopping = ({ status }) => status === 'stopping';
  const settles = (queue) => {
    const copy = Object.assign(new ModelQueue(), structuredClone({ ...queue, audit: undefined }));
    copy.audit = () => undefined;
    for (let round = 0; round < 20 && (round === 0 || copy.jobs.some(stopping)); round++) {
      copy.jobs = copy.jobs.filter((job) => !stopping(job));
      copy.replan();
      // A job's start is an event too.
      copy.replan();
    }
    expect(copy.jobs.filter(stopping)).toEqual([]);
  };
  const examples = [
    [12, 1, HEDGE_ON_A_FAILED_STACK, 0, undefined],
    [2, 8, TWO_WAYS_TO_OVERTAKE, 0, undefined],
    [12, 1, OVERDUE_BUILD_OF_ONE_SCOPE, 0, undefined],
  ];
  always(6, settles, { examples });
});
