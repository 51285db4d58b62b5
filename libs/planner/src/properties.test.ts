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
  if (kind === 'finish') some(queue.running, (build) => queue.finish(build));
  if (kind === 'lose') some(queue.running, (build) => queue.removeBuild(build));
  if (kind === 'stop')
    some(
      queue.builds.filter((b) => b.status === 'stopping'),
      (b) => queue.removeBuild(b),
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
    (budget, maxChangesPerBuild, steps, retries) => {
      const queue = new ModelQueue(budget, maxChangesPerBuild);
      queue.retries = retries;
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

test('no build that holds an untrusted batch vouches for a trusted one', () => {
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
    const kept = queue.builds.filter((build) => !retire.includes(build.id));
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
    const buildOf = (id) => queue.builds.find((build) => build.id === id);
    for (const { batch, build } of reject) {
      if (build === undefined) expect(queue.batch(batch).isUnwelcome).toBe(true);
      else if (buildOf(build).status === 'failed') expect(buildOf(build).standing).toBe('second-try');
    }
    // An accusation is checked when it is made, since the target moves on before it becomes a rejection.
    const headOf = (build) => buildOf(build).batches.findLast((id) => queue.batches.some((b) => b.id === id));
    const findings = [
      ...accuse.map((build) => ({ build, batch: headOf(build) })),
      ...reject.filter(({ build }) => buildOf(build)?.status === 'conflict'),
    ];
    const gone = (batch) =>
      [...findings, ...reject].some((entry) => entry.batch === batch.id) ||
      batch.refusals?.inARow > 0 ||
      queue.builds.some((build) => build.standing === 'accused' && build.batches.includes(batch.id)) ||
      queue.batches.some((other) => batch.requires.includes(other.id) && gone(other));
    for (const entry of findings) {
      const batch = queue.batch(entry.batch);
      const { status, covers } = buildOf(entry.build);
      if (status === 'conflict') expect(holds(queue.tip, batch.conflictsWith)).toBe(true);
      else if (!batch.hangs)
        expect([isBroken(queue.tip, covers), isBroken([...queue.tip, batch], covers)]).toEqual([false, true]);

      const ahead = queue.batches.filter(
        (other) => placeOf(other) < placeOf(batch) && share(other, batch) && !gone(other),
      );
      expect(ahead.filter((other) => !isBroken(queue.tip, other.scopes))).toEqual([]);
    }
  });
});

test('the budget holds, and every path is well formed and new', () => {
  always(3, (queue, { start, startTries, cancel, retire }) => {
    const holding = queue.builds.filter(({ status }) => status === 'running' || status === 'stopping');
    const ofTries = queue.tries.flatMap(({ build }) => build ?? []);
    expect(holding.length + ofTries.length + start.length + startTries.length).toBeLessThanOrEqual(
      queue.budget,
    );
    expect(holding.some((build) => retire.includes(build.id))).toBe(false);
    const running = [...holding, ...ofTries].filter(({ status }) => status === 'running');
    expect(cancel.every((id) => running.some((build) => build.id === id))).toBe(true);
    expect(new Set(start.map((path) => `${path.batches} ${path.covers}`)).size).toBe(start.length);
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
      // A build for overtaking may cover more than the batch's scopes, and the gate counts its failure too.
      const failed = queue.builds.filter((b) => b.status === 'failed' && b.batches.includes(batch.id));
      const tested = unionOf(batch.scopes, ...failed.map(({ covers }) => covers));
      expect(isBroken(queue.tip, tested)).toBe(true);
      expect(outlooks.get(batch.id).wait.on).toBe('red-target');
      const isWrittenOnAnother = queue.batches.some((other) => batch.requires.includes(other.id));
      expect(isWrittenOnAnother || batch.hangs || isBroken([...queue.tip, batch], tested)).toBe(true);
    }
    if (queue.batches.length === 0) expect(queue.builds.filter((b) => b.batches.length > 0)).toEqual([]);
  };
  always(4, () => undefined, { atRest });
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

test('with no new event, builds are not started and stopped for ever', () => {
  const stopping = ({ status }) => status === 'stopping';
  const settles = (queue) => {
    const copy = Object.assign(new ModelQueue(), structuredClone({ ...queue, audit: undefined }));
    copy.audit = () => undefined;
    for (let round = 0; round < 20 && (round === 0 || copy.builds.some(stopping)); round++) {
      copy.builds = copy.builds.filter((build) => !stopping(build));
      copy.replan();
      // A build's start is an event too.
      copy.replan();
    }
    expect(copy.builds.filter(stopping)).toEqual([]);
  };
  const examples = [
    [12, 1, HEDGE_ON_A_FAILED_STACK, 0],
    [2, 8, TWO_WAYS_TO_OVERTAKE, 0],
    [12, 1, OVERDUE_BUILD_OF_ONE_SCOPE, 0],
  ];
  always(6, settles, { examples });
});
