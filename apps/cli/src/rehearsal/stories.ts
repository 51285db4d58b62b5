import type { QueueClient } from '@landq/client';
import { OWN_CHECK, type RequestView } from '@landq/contracts';
import type { Pull } from '@landq/forges';
import type { Stage } from './stage';

/** The rehearsal's build fails if a change has this file. */
export const BROKEN = 'broken';
const CHECK = 'rehearsal';

/** Thrown when an assumption cannot be tried with these credentials. */
export class NotTried extends Error {}

/** Each step is one assumption about the forge, and needs the steps before it. */
type Story = (stage: Stage, landq: QueueClient) => Record<string, (() => Promise<unknown>) | undefined>;

const hasLanded = ({ status }: RequestView): boolean => status === 'landed';

const commentsOn = async ({ forge }: Stage, { number }: Pull): Promise<string> =>
  (await forge.commentsOn(number)).map(({ body }) => body).join('\n');

const landing: Story = (stage, landq) => {
  const { forge } = stage;
  let lower: Pull, upper: Pull;
  return {
    async "a pull request's head is also at refs/pull/N/head"() {
      lower = await stage.open('lower');
      upper = await stage.open('upper', lower.branch);
      await stage.until(
        () => stage.refOf(`refs/pull/${lower.number}/head`),
        (sha) => sha === lower.sha,
      );
    },
    async 'a comment /land is found, its writer may write, and the push is taken'() {
      await forge.addComment(lower.number, '/land');
      await stage.request(landq, lower, hasLanded);
    },
    'landq finds and edits its own comment': () =>
      stage.until(
        () => commentsOn(stage, lower),
        (text) => text.includes('Landed'),
      ),
    "landq's status can be read back": () =>
      stage.until(
        () => forge.checks(lower.sha),
        (checks) => checks.some(({ name, state }) => name === OWN_CHECK && state === 'passed'),
      ),
    'a squashed pull request reads as merged': () =>
      stage.until(
        async () => (await forge.pull(lower.number))?.state,
        (state) => state === 'merged',
      ),
    async 'a stacked pull request can be retargeted, and stays open when its former base is deleted'() {
      await stage.until(
        async () => ({ branch: await stage.tipOf(lower.branch) }),
        ({ branch }) => !branch,
      );
      await stage.until(
        () => forge.pull(upper.number),
        ({ base, state }) => base === stage.target && state === 'open',
        ({ base, state }) => `${state}, on ${base}`,
      );
    },
    async "a pull request's former base and force-pushed head can be read"() {
      await stage.push(upper.branch, 'rewritten', stage.target);
      await stage.until(
        () => forge.pastOf(upper.number),
        ({ bases, heads }) => bases.includes(lower.branch) && heads.includes(upper.sha),
      );
    },
  };
};

const rejection: Story = (stage, landq) => {
  let pull: Pull, id: string;
  return {
    async 'a label is found, with who added it'() {
      pull = await stage.open(BROKEN);
      stage.undoLater(await stage.forge.scratch.addLabel(pull.number, stage.name));
      ({ id } = await stage.request(landq, pull, ({ reason }) => reason?.kind === 'build-failed'));
    },
    async 'a rejection is posted, and the label comes off'() {
      await stage.until(
        () => commentsOn(stage, pull),
        (text) => text.includes('did not land'),
      );
      await stage.until(
        async () => (await stage.forge.pull(pull.number))?.labels,
        (labels) => labels.length === 0,
      );
    },
    'the remote keeps a failed candidate under refs/landq/': () =>
      stage.until(() => stage.refOf(`refs/landq/${id.replace('/', '/rejected/')}`)),
  };
};

const protection: Story = (stage, landq) => {
  const { forge } = stage;
  const { passCheck, mergeStateOf } = forge.scratch;
  let first: Pull, second: Pull;
  const mergeState = (pull: () => Pull, ...wanted: string[]) =>
    mergeStateOf &&
    (() =>
      stage.until(
        () => mergeStateOf(pull()),
        (state) => wanted.includes(state),
      ));
  return {
    async "a protection's required check is read, and holds a request"() {
      const undo = await forge.scratch.requireCheck(stage.target, CHECK);
      if (!undo)
        throw new NotTried("it takes an admin's token to protect a branch; name one with --token-env");
      stage.undoLater(undo);
      [first, second] = [await stage.open('first'), await stage.open('second')];
      await landq.submit({ changes: [`#${first.number}`] });
      await stage.request(landq, first, ({ waitingOn }) => waitingOn?.includes(`"${CHECK}" to pass`));
      await passCheck(second.sha, CHECK);
    },
    'the merge state is BLOCKED for an unmet rule, even to one who may bypass it': mergeState(
      () => first,
      'BLOCKED',
    ),
    'the merge state is not BLOCKED once every rule is met': mergeState(
      () => second,
      'CLEAN',
      'UNSTABLE',
      'HAS_HOOKS',
    ),
    async 'landq may push past the protection'() {
      await passCheck(first.sha, CHECK);
      await stage.request(landq, first, hasLanded);
    },
    'a landing makes the merge state of the others BEHIND, and not BLOCKED': mergeState(
      () => second,
      'BEHIND',
    ),
    async 'a pull request that is behind lands'() {
      await landq.submit({ changes: [`#${second.number}`] });
      await stage.request(landq, second, hasLanded);
    },
  };
};

export const STORIES = [landing, rejection, protection];
