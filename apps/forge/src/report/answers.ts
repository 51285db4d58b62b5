import { pageUrl, shortSha } from '@landq/contracts';
import { attemptEach } from '@landq/faults';
import type { Pull } from '@landq/forges';
import type { ForgeContext } from '@landq/queue';
import { listTriesToAnswer, type TryRow, updateTry } from '@landq/storage';
import { postNotice } from './comment';
import { block, link, mentions } from './markdown';

const OUTCOMES = {
  passed: 'passed',
  failed: 'failed',
  conflict: 'found a conflict',
  error: 'gave no verdict',
};

export async function answerRefused(
  queueContext: ForgeContext,
  { id, pull, author }: { id: string; pull: number; author?: string },
  why: string,
): Promise<void> {
  const text = `${mentions([author])} The command was not carried out.\n\n${block(why)}`.trimStart();
  await postNotice(await queueContext.forge(), queueContext.queue, pull, `refused ${id}`, text);
}

/** Tells whoever wrote `/land auto` that a head was not submitted, and whether the order has ended with that. */
export async function answerOrder(
  queueContext: ForgeContext,
  { number, sha }: Pull,
  askedBy: string,
  outcome: 'ended' | 'refused',
  why: string,
): Promise<void> {
  const next =
    outcome === 'ended'
      ? 'That ends `/land auto`. Look at the new commits, and comment it again.'
      : '`/land auto` stays on for the next push. To submit this commit, put that right and comment `/land`.';
  const text = `${mentions([askedBy])} ${shortSha(sha)} was not submitted.\n\n${block(why)}\n\n${next}`;
  await postNotice(
    await queueContext.forge(),
    queueContext.queue,
    number,
    `auto ${outcome} ${sha}`,
    text.trimStart(),
  );
}

export async function answerMisplaced(
  queueContext: ForgeContext,
  { id, pull, author }: { id: string; pull: number; author: string },
  word: string,
): Promise<void> {
  const text = `${mentions([author])} If that was meant for landq, write \`${word}\` as plain text on a line of its own, in a new comment.`;
  await postNotice(await queueContext.forge(), queueContext.queue, pull, `hint ${id}`, text.trimStart());
}

function headlineOf({ request, actor, changes }: TryRow, outcome: string): string {
  const { sha = '', pull } = changes.at(-1) ?? {};
  return request === null
    ? `${mentions([actor])} The try of ${shortSha(sha)} **${outcome}**. A try lands nothing.`
    : `${mentions([pull?.author])} While this waits to be ready, a build of ${shortSha(sha)} on the target **${outcome}**. ` +
        'Push a fix if this change is the cause. It stays in the queue, and is built again once it is ready.';
}

/** Tells whoever wrote `/try` how it ended, and an author that an early build has failed. */
export async function answerTries(queueContext: ForgeContext, publicUrl: string | undefined): Promise<void> {
  const { db, queue } = queueContext;
  await attemptEach(await listTriesToAnswer(db, queue), async (row) => {
    const { n, pull, result, build, command } = row;
    if (!result || pull === null) return;
    const headline = headlineOf(
      row,
      link(OUTCOMES[result.status], pageUrl(publicUrl, queue, `builds/${build}`)),
    );
    await postNotice(
      await queueContext.forge(),
      queue,
      pull,
      `try ${command ?? n}`,
      `${headline.trimStart()}\n\n${block(result.message)}`,
    );
    await updateTry(db, row, { answerDue: false });
  });
}
