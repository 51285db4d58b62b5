import { buildId } from '@landq/contracts';
import { skipsCi } from '@landq/forges';
import { commitsBetween, writeCommit } from '@landq/git';
import { type BuildRow, builds, requestChanges } from '@landq/storage';
import type { Repository } from '@landq/worker';
import type { Subject } from './start-build';

/** Checks belong to a commit and not to a branch, so those of an earlier run would answer for this one. */
async function mayHaveChecks(
  { db, queue }: Repository,
  { n }: BuildRow,
  { headSha, tree }: Subject,
): Promise<boolean> {
  const earlier = 'WHERE queue = ? AND tree = ? AND head_sha = ? AND n <> ? LIMIT 1';
  if ((await builds.pick(db, ['n'], earlier, [queue, tree, headSha, n])).length > 0) return true;
  return (
    (await requestChanges.pick(db, ['request'], 'WHERE queue = ? AND sha = ? LIMIT 1', [queue, headSha]))
      .length > 0
  );
}

async function needsStandIn(repository: Repository, build: BuildRow, subject: Subject): Promise<boolean> {
  const { clone, config } = repository;
  const bare = subject.headSha === build.targetSha;
  if (config.build.checks && (bare || (await mayHaveChecks(repository, build, subject)))) return true;
  const pushed = await commitsBetween(clone, [bare ? subject.baseSha : build.targetSha], [subject.headSha]);
  return pushed.some(({ message }) => skipsCi(message));
}

/**
 * What goes to outside CI: the candidate itself, so that its checks land with it. Where CI would skip it, or has
 * seen it before, it is a commit of this build's own with the same tree, on a base with the same tree.
 */
export async function subjectForCi(
  repository: Repository,
  build: BuildRow,
  subject: Subject,
): Promise<Subject> {
  if (!(await needsStandIn(repository, build, subject))) return subject;
  const { queue, clone, config, signer } = repository;
  const committer = { ...config.committer, date: `${Math.floor(build.createdAt / 1000)} +0000` };
  const standIn = (sha: string, tree: string, parent: string): Promise<string> => {
    const message = `Test ${buildId(queue, build.n)}\n\nIt has the content of ${sha}.`;
    return writeCommit(clone, { tree, parents: [parent], message, author: committer, committer }, signer);
  };

  const onRemote = build.vouches === 0 || subject.baseSha === build.targetSha;
  const baseSha = onRemote
    ? subject.baseSha
    : await standIn(subject.baseSha, subject.baseTree, build.targetSha);
  return { ...subject, baseSha, headSha: await standIn(subject.headSha, subject.tree, baseSha) };
}
