import { AccessClient, allOf, QueueClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import fc from 'fast-check';
import { story } from '../support';

const PEOPLE = ['alice', 'bob'];
const HISTORIES = Number(process.env.PROPERTY_RUNS ?? 2);
const SEED = Number(process.env.PROPERTY_SEED ?? 43);

const step = (weight, kind) => ({
  weight,
  arbitrary: fc.record({
    kind: fc.constant(kind),
    who: fc.constantFrom(...PEOPLE),
    which: fc.nat(5),
    priority: fc.constantFrom(0, 50, 100),
    allowPriority: fc.constantFrom(100, 50, null),
  }),
});
const history = fc.array(
  fc.oneof(
    ...[step(4, 'submit'), step(5, 'build'), step(3, 'bump'), step(2, 'cancel'), step(1, 'retry')],
    ...[step(1, 'freeze'), step(1, 'unfreeze'), step(1, 'pause'), step(2, 'resume')],
  ),
  { minLength: 25, maxLength: 25 },
);

/**
 * Acts on a queue, and keeps its own account from what it did and from git. Each request has a scope and a slot to
 * itself, so it lands as soon as its build has passed and no hold applies.
 */
class Team {
  requests = [];
  freezes = [];
  pausedBy = new Set();
  /** What the activity list should say, as `actor kind outcome request`. */
  entries = [];
  branches = 0;

  constructor(world, clients) {
    Object.assign(this, { world, clients });
  }

  note = (who, kind, request, outcome = 'done') =>
    this.entries.push(`${who} ${kind} ${outcome} ${request?.id ?? 'queue'}`);

  pick = (which, test) => this.requests.filter(test).at(which % this.requests.filter(test).length);

  isHeld = ({ priorities }) =>
    this.pausedBy.size > 0 ||
    this.freezes.some(({ allowPriority }) => priorities.at(-1).priority < (allowPriority ?? Infinity));

  /** The last person who took the request from below a priority, or from nowhere, to that or more. */
  raiserOf = ({ priorities }, needed) =>
    priorities[priorities.findLastIndex(({ priority }) => priority < needed) + 1].who;

  async accept(view, branch, who, priority) {
    const request = {
      id: view.id,
      branch,
      priorities: [{ who, priority }],
      cancellers: [],
      status: 'building',
    };
    this.requests.push({
      ...request,
      leastHeldMs: 0,
      mostHeldMs: 0,
      build: await this.world.ci.running(view.id),
    });
  }

  steps = {
    submit: async (api, { who, priority }) => {
      const branch = `b${this.branches++}`;
      await this.world.repo.commit(branch, { [`${branch}/file`]: '' }, { message: branch });
      await this.accept(await api.submit({ changes: [branch], priority }), branch, who, priority);
    },
    build: async (api, { which }) => {
      const request = this.pick(which, ({ status }) => status === 'building');
      if (!request) return;
      await api.report(request.build.id, { status: 'passed' });
      request.status = 'passed';
    },
    bump: async (api, { who, which, priority }) => {
      const request = this.pick(which, ({ status }) => status === 'building' || status === 'passed');
      if (!request) return;
      await api.bump(request.id, priority);
      if (request.priorities.at(-1).priority === priority) return;
      request.priorities.push({ who, priority });
      this.note(who, 'bump', request);
    },
    cancel: async (api, { who, which }) => {
      const request = this.pick(which, () => true);
      if (!request) return;
      await api.cancel(request.id);
      if (request.status === 'cancelled' || request.cancellers.includes(who)) return;
      request.cancellers.push(who);
      this.note(who, 'cancel', request, request.status === 'landed' ? 'too-late' : 'done');
      if (request.status === 'building') await api.report(request.build.id, { status: 'cancelled' });
      if (request.status !== 'landed') request.status = 'cancelled';
    },
    retry: async (api, { who, which }) => {
      const request = this.pick(which, ({ status, isRetried }) => status === 'cancelled' && !isRetried);
      if (!request) return;
      request.isRetried = true;
      // A new commit keeps the retry from reusing a pass.
      await this.world.repo.commit(request.branch, { [`${request.branch}/file`]: request.id });
      await this.accept(await api.retry(request.id), request.branch, who, request.priorities.at(-1).priority);
      this.note(who, 'retry', request);
    },
    freeze: async (api, { who, allowPriority }) => {
      this.freezes.push(await api.freeze({ reason: 'release', allowPriority }));
      this.note(who, 'freeze');
    },
    unfreeze: async (api, { who }) => {
      if (this.freezes.length === 0) return;
      await api.unfreeze(this.freezes.shift().id);
      this.note(who, 'unfreeze');
    },
    pause: async (api, { who }) => {
      await api.pause();
      if (!this.pausedBy.has(who)) this.note(who, 'pause');
      this.pausedBy.add(who);
    },
    resume: async (api, { who }) => {
      await api.resume();
      if (this.pausedBy.delete(who)) this.note(who, 'resume');
    },
  };

  async play(action) {
    const held = () => this.requests.filter((request) => request.status === 'passed' && this.isHeld(request));
    const [before, startedAt] = [held(), Date.now()];
    await this.steps[action.kind](this.clients[action.who], action);
    const actedAt = Date.now();
    for (const request of this.requests.filter((each) => each.status === 'passed' && !this.isHeld(each))) {
      await this.world.ended(request.id);
      request.status = 'landed';
      for (const { allowPriority } of this.freezes)
        this.note(this.raiserOf(request, allowPriority), 'pass', request);
    }
    this.countHeldTime(before, held(), startedAt, actedAt);
  }

  /** landq reads its clock at some moment of each call, so the account has a least and a most. */
  countHeldTime(before, after, startedAt, actedAt) {
    for (const request of after.filter((each) => !before.includes(each)))
      request.heldFrom = { earliest: startedAt, latest: actedAt };
    for (const request of before.filter((each) => !after.includes(each))) {
      request.leastHeldMs += startedAt - request.heldFrom.latest;
      request.mostHeldMs += actedAt - request.heldFrom.earliest;
    }
  }

  async drain() {
    for (const who of PEOPLE) await this.play({ kind: 'resume', who });
    while (this.freezes.length > 0) await this.play({ kind: 'unfreeze', who: 'alice' });
    while (this.requests.some(({ status }) => status === 'building'))
      await this.play({ kind: 'build', who: 'alice', which: 0 });
  }
}

test(
  'after random actions, the activity list, the outcomes and the held times match an independent account',
  story(
    {
      queue: {
        build: { external: true },
        buildBudget: 50,
        scopes: {
          paths: Object.fromEntries(
            Array.from({ length: 25 * HISTORIES }, (_, n) => [`b${n}`, [`b${n}/**`]]),
          ),
        },
      },
    },
    async (world) => {
      const { api } = world;
      const clients = {};
      for (const name of PEOPLE) {
        const { token } = await new AccessClient(api.connection).createToken({ name, role: 'admin' });
        clients[name] = new QueueClient({ ...api.connection, token }, 'main');
      }
      const team = new Team(world, clients);
      for (const actions of fc.sample(history, { seed: SEED, numRuns: HISTORIES })) {
        // Passing a freeze takes several steps in a row, so each history begins in one.
        await team.play({ kind: 'freeze', who: 'bob', allowPriority: 50 });
        for (const action of actions) await team.play(action);
        await team.drain();
      }
      await waitFor('every request to end', async () => (await api.read()).inFlight === 0);

      const entries = (await allOf(api.activity)).map(
        ({ actor, kind, outcome, request }) => `${actor} ${kind} ${outcome} ${request ?? 'queue'}`,
      );
      // Requests that one action frees may land in any order.
      const isPass = (entry) => entry.includes(' pass ');
      const inOrder = (all) => [...all.filter((entry) => !isPass(entry)), ...all.filter(isPass).sort()];
      expect(inOrder(entries.reverse())).toEqual(inOrder(team.entries));
      // The usual seed must keep reaching the rare entries.
      if (!process.env.PROPERTY_SEED)
        for (const wanted of [' pass ', ' too-late ', ' retry ']) expect(entries.join()).toContain(wanted);

      const files = await world.repo.files();
      for (const { id, branch, status, build, isRetried, leastHeldMs, mostHeldMs } of team.requests) {
        const { waited, createdAt, endedAt, ...view } = await api.request(id);
        const total = Object.values(waited).reduce((sum, sec) => sum + sec, 0);
        expect([id, view.status]).toEqual([id, status]);
        if (!isRetried) expect([id, files.includes(`${branch}/file`)]).toEqual([id, status === 'landed']);
        expect(total).toBeCloseTo((Date.parse(endedAt) - Date.parse(createdAt)) / 1000, 3);
        expect(waited.heldSec).toBeGreaterThanOrEqual(leastHeldMs / 1000);
        // A hold also counts in the moments before the first build, and until a cancel is concluded.
        const unbuiltMs = Date.parse(build.createdAt) - Date.parse(createdAt);
        if (status === 'landed') expect(waited.heldSec).toBeLessThanOrEqual((mostHeldMs + unbuiltMs) / 1000);
      }
    },
  ),
);
