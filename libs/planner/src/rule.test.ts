import { ALL_SCOPES, NO_SCOPES } from './scopes';
import { ModelQueue } from './testing/model-queue';

// Plays small lines in every order in which their jobs, stops, landings and tries can end. Each history has one
// trouble, which may begin and end between any two events.

const copyOf = (queue) =>
  Object.assign(new ModelQueue(), structuredClone({ ...queue, started: [], audit: undefined }), {
    audit: () => undefined,
  });

/** Histories that differ only in their numbers and clock times have the same key. */
function keyOf({ jobs, batches, tries, tip, green, trouble, spareTries }) {
  const endsBefore = (sec) => jobs.filter(({ endedSec }) => endedSec <= sec).length;
  return JSON.stringify([
    jobs.map((job) => [
      [job.batches, job.tree.map(({ id }) => id), job.status, job.standing, job.repeats],
      [job.exposure, endsBefore(job.startedSec), endsBefore(job.endedSec)],
    ]),
    batches.map(({ id, landing }) => [id, landing]),
    tries.map((each) => each.jobs?.[0].status),
    [tip.map(({ id }) => id), green, trouble, spareTries],
  ]);
}

/** A job that ran wholly in the outage cannot pass. One that ran partly in it may go either way. */
function resultsOf({ trouble }, { exposure }, kind) {
  if (kind === 'flake') return trouble === 'ahead' ? [undefined, 'failed'] : [undefined];
  const forced = kind === 'outage' ? 'failed' : 'no-verdict';
  if (exposure === 'partly') return [undefined, forced];
  return trouble === 'on' ? [forced] : [undefined];
}

function eventsOf(queue, kind) {
  const events = [];
  const changeTrouble = (trouble) => (next) => {
    for (const job of next.running) job.exposure = 'partly';
    next.trouble = trouble;
  };
  for (const [at, job] of queue.jobs.entries()) {
    if (job.status === 'stopping') events.push((next) => next.removeJob(next.jobs[at]));
    for (const result of job.status === 'running' ? resultsOf(queue, job, kind) : []) {
      events.push((next) => {
        if (kind === 'flake' && result) next.trouble = 'over';
        // A repeat is a copy of this job, and runs later.
        next.jobs[at].exposure = undefined;
        next.finish(next.jobs[at], result);
      });
    }
  }
  if (queue.landing.length > 0) events.push((next) => next.settleLanding());
  for (const [at, { jobs }] of queue.tries.entries())
    if (jobs && jobs[0].status !== 'waiting') events.push((next) => next.endTry(next.tries[at]));
  if (queue.batches.length === 0) return events;

  if (queue.trouble === 'on') return [...events, changeTrouble('over')];
  if (events.length === 0) {
    // Only a red target waits for time to pass.
    return [
      (next) => {
        next.nowSec += 15;
        next.replan();
      },
    ];
  }
  if (queue.trouble === 'ahead' && kind !== 'flake') events.push(changeTrouble('on'));
  if (queue.spareTries > 0) {
    events.push((next) => {
      next.spareTries--;
      next.submitTry();
    });
  }
  return events;
}

const CHANGES = { good: {}, broken: { breaks: 'web' }, hanging: { hangs: true } };

/** Returns each way in which a history ended, and throws if one can go round in a circle or stall. */
function endings({ line, kind, budget = 2, retries = 0, tries = 0, green = ALL_SCOPES }) {
  const start = Object.assign(new ModelQueue(budget), {
    green,
    retries,
    trouble: 'ahead',
    spareTries: tries,
  });
  for (const name of line) start.submit({ estimateSec: 1, ...CHANGES[name] });
  const [found, open, done] = [new Set(), new Set(), new Set()];

  function visit(queue) {
    const key = keyOf(queue);
    if (done.has(key)) return;
    if (open.has(key)) throw new Error(`The queue makes no progress from ${key}`);
    open.add(key);
    const slots = [...queue.jobs, ...queue.tries.flatMap(({ jobs }) => jobs ?? [])];
    if (slots.filter(({ status }) => /running|stopping/.test(status)).length > budget)
      throw new Error(`The budget is exceeded in ${key}`);

    const events = eventsOf(queue, kind);
    if (events.length === 0) found.add(`landed ${queue.landed.toSorted()}; tries left ${queue.tries.length}`);
    for (const event of events) {
      const next = copyOf(queue);
      event(next);
      visit(next);
    }
    done.add(key);
  }
  visit(start);
  return [...found];
}

const LINES = [
  ['good'],
  ['broken'],
  ['hanging'],
  ['good', 'good'],
  ['good', 'broken'],
  ['broken', 'good'],
  ['hanging', 'good'],
];

describe.each(['outage', 'silence', 'flake'])('through one %s, exactly the good changes land', (kind) => {
  const cases = [
    ...LINES.map((line) => ({ line })),
    ...LINES.map((line) => ({ line, retries: 1, budget: 1 })),
    ...LINES.map((line) => ({ line, green: NO_SCOPES, budget: 1 })),
    { line: ['good'], tries: 1, retries: 1 },
    { line: ['broken', 'good'], tries: 1, budget: 1 },
    { line: ['good', 'broken', 'good'], budget: 1 },
  ];
  test.each(cases)('%j', (options) => {
    const good = options.line.flatMap((name, at) => (name === 'good' ? at + 1 : []));
    expect(endings({ ...options, kind })).toEqual([`landed ${good}; tries left 0`]);
  });
});
