import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { applyChange, Clone, commitsBetween, git, tryGit } from './index';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 30);
const ident = { name: 'Tester', email: 'tester@example.com', date: '1700000000 +0000' };

const PATHS = ['NEWS', 'docs/NEWS', 'docs/notes', 'code'];
const RULES = [
  '',
  '* merge=union',
  'NEWS merge=union',
  'NEWS -merge',
  'notes binary',
  '* text=auto merge=union',
];
const side = fc.constantFrom('target', 'change');
const path = fc.constantFrom(...PATHS);
const record = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), side, ...fields });

const step = fc.oneof(
  { weight: 5, arbitrary: record('append', { path }) },
  { weight: 4, arbitrary: record('edit', { path, line: fc.nat(5) }) },
  {
    weight: 2,
    arbitrary: record('rule', { folder: fc.constantFrom('', 'docs/'), rule: fc.constantFrom(...RULES) }),
  },
  record('rename', { path }),
  record('delete', { path }),
  record('pick'),
  record('revert'),
  { weight: 2, arbitrary: record('merge', { keepOurs: fc.boolean(), back: fc.nat(1) }) },
);
const history = fc.record({
  rule: fc.constantFrom(...RULES),
  steps: fc.array(step, { minLength: 3, maxLength: 9, size: 'max' }),
});

const differences = (from, to) =>
  Object.fromEntries(
    Object.keys({ ...from, ...to }).flatMap((name) => (from[name] === to[name] ? [] : [[name, to[name]]])),
  );

/** Returns the files that a step changes, given each side's commits so far. A deleted file is undefined. */
function editsOf(step, n, own, other) {
  const { files } = own.at(-1);
  const text = files[step.path] ?? '';
  const last = (commits) => [(commits.at(-2) ?? commits[0]).files, commits.at(-1).files];
  if (step.kind === 'append') return { [step.path]: `${text}added ${n}\n` };
  if (step.kind === 'edit')
    return { [step.path]: text.split('\n').toSpliced(step.line, 1, `edit ${n}`).join('\n') };
  if (step.kind === 'rule') return { [`${step.folder}.gitattributes`]: `${step.rule}\n` };
  if (step.kind === 'rename') return { [step.path]: undefined, [`docs/moved-${n}`]: text };
  if (step.kind === 'delete') return { [step.path]: undefined };
  if (step.kind === 'pick') return differences(...last(other));
  if (step.kind === 'revert') return differences(...last(own).reverse());
  return step.keepOurs ? {} : differences(other[0].files, (other.at(-1 - step.back) ?? other[0]).files);
}

/** Returns a history as input for `git fast-import`, with the branches `target` and `change`. */
function streamOf({ rule, steps }) {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const commit = (branch, { mark, files }, parents) =>
    [
      `commit refs/heads/${branch}\nmark :${mark}\ncommitter A <a@example.com> ${1700000000 + mark} +0000\n`,
      data(`commit ${mark}`),
      ...parents.map((parent, i) => `${i === 0 ? 'from' : 'merge'} :${parent.mark}\n`),
      'deleteall\n',
      ...Object.entries(files).map(([name, text]) =>
        text === undefined ? '' : `M 100644 inline ${name}\n${data(text)}`,
      ),
    ].join('');

  const lines = (name) => [1, 2, 3, 4, 5, 6].map((n) => `${name} ${n}\n`).join('');
  const files = Object.fromEntries(PATHS.map((name) => [name, lines(name)]));
  const root = { mark: 1, files: { ...files, '.gitattributes': `${rule}\n` } };
  const sides = { target: [root], change: [root] };
  let stream = `reset refs/heads/target\n${commit('target', root, [])}reset refs/heads/change\nfrom :1\n\n`;
  for (const [n, step] of steps.entries()) {
    const [own, other] = [sides[step.side], sides[step.side === 'target' ? 'change' : 'target']];
    const made = { mark: n + 2, files: { ...own.at(-1).files, ...editsOf(step, n, own, other) } };
    const merged = step.kind === 'merge' ? [other.at(-1 - step.back) ?? root] : [];
    stream += commit(step.side, made, [...new Set([own.at(-1), ...merged])]);
    own.push(made);
  }
  return stream;
}

let folder, clone;
const ENV = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  ...{ GIT_AUTHOR_NAME: 'A', GIT_AUTHOR_EMAIL: 'a@example.com' },
  ...{ GIT_COMMITTER_NAME: 'A', GIT_COMMITTER_EMAIL: 'a@example.com' },
};
const inWorkTree = (args, run = git) =>
  run(['-c', 'maintenance.auto=false', ...args], { cwd: join(folder, 'work'), env: ENV });

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'landq-git-'));
  clone = new Clone(join(folder, 'clone.git'));
  await clone.open();
  const empty = await clone.git(['commit-tree', '-m', 'empty', '4b825dc642cb6eb9a060e54bf8d69288fbee4904'], {
    env: ENV,
  });
  await clone.git(['worktree', 'add', '--quiet', '--detach', join(folder, 'work'), empty]);
});
afterAll(() => rm(folder, { recursive: true }));

/** Lists the tree of each commit that `head` adds to the target's first parents, with any second parent. */
async function shapeOf(target, head) {
  const listed = await clone.git(['log', '--first-parent', '--format=%T %P', `${target}..${head}`]);
  return listed.split('\n').flatMap((line) => (line ? line.replace(/ \w+/, '') : []));
}

/** Runs one of git's own commands on a checkout of `start`, and returns the paths that conflict, if it fails. */
async function conflictsOf(start, args) {
  await inWorkTree(['checkout', '--quiet', '--force', '--detach', start]);
  const { code, stderr } = await inWorkTree(args, tryGit);
  if (code === 0) return undefined;
  const unmerged = (await inWorkTree(['ls-files', '--unmerged'])).match(/(?<=\t).*/g);
  if (!unmerged) throw new Error(`git ${args[0]} failed with no conflict: ${stderr}`);
  await inWorkTree(args[0] === 'rebase' ? ['rebase', '--abort'] : ['reset', '--hard']);
  return { conflicts: [...new Set(unmerged)] };
}

const headOfWorkTree = () => inWorkTree(['rev-parse', 'HEAD']);

/** Returns the conflicts or the shape that git's own commands give for each strategy. */
async function expectedOf(target, change, hasMerges) {
  const merge =
    (await conflictsOf(target, ['merge', '--no-ff', '--no-edit', change])) ??
    (await shapeOf(target, await headOfWorkTree()));

  const before = await clone.git(['rev-parse', `${target}^{tree}`]);
  const squash =
    (await conflictsOf(target, ['merge', '--squash', change])) ??
    [await inWorkTree(['write-tree'])].filter((tree) => tree !== before);
  if (squash.length === 0) return { merge, squash, rebase: squash };

  const flags = ['--force-rebase', '--reapply-cherry-picks', '--empty=drop', '--no-keep-empty'];
  const rebase =
    (await conflictsOf(change, ['rebase', ...flags, target])) ??
    (await shapeOf(target, await headOfWorkTree()));
  const losesMerges = hasMerges && (!rebase[0] || rebase[0] !== squash[0]);
  return { merge, squash, rebase: losesMerges ? squash : rebase };
}

test('each strategy gives the trees, parents and conflicts that git gives in a work tree', async () => {
  const seen = new Set();
  const property = fc.asyncProperty(history, async (generated) => {
    await clone.git(['fast-import', '--quiet', '--force'], { input: streamOf(generated) });
    const [target, sha] = (await clone.git(['rev-parse', 'target', 'change'])).split('\n');
    const own = await commitsBetween(clone, [target], [sha]);
    const commits = own.filter(({ parents }) => parents.length < 2).map((commit) => commit.sha);
    const replay = { commits, hasMerges: commits.length < own.length };

    const made = {};
    for (const strategy of ['merge', 'squash', 'rebase']) {
      const recipe = { sha, strategy, absorbed: [], message: 'change', author: ident, committer: ident };
      const applied = await applyChange(
        clone,
        target,
        strategy === 'rebase' ? { ...recipe, replay } : recipe,
      );
      made[strategy] = applied.conflicts ? applied : await shapeOf(target, applied.commit);
      seen.add(`${strategy} ${applied.conflicts ? 'conflicts' : 'applies'}`);
    }
    expect(made).toEqual(await expectedOf(target, sha, replay.hasMerges));
  });

  await fc.assert(property, { seed: 1, numRuns: RUNS, endOnFailure: true });
  expect(seen.size).toBe(6);
});
