import { pageUrl, shortSha } from '@landq/contracts';
import { attemptEach } from '@landq/faults';
import type { ForgeContext } from '@landq/queue';
import { listTriesToAnswer, updateTry } from '@landq/storage';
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

/** Tells whoever wrote `/try` how it ended. */
export async function answerTries(queueContext: ForgeContext, publicUrl: string | undefined): Promise<void> {
  const { db, queue } = queueContext;
  await attemptEach(await listTriesToAnswer(db, queue), async (row) => {
    const { pull, result, actor, build, changes, command } = row;
    if (!result || pull === null) return;
    const outcome = link(OUTCOMES[result.status], pageUrl(publicUrl, queue, `builds/${build}`));
    const headline = `${mentions([actor])} The try of ${shortSha(changes[0]?.sha ?? '')} **${outcome}**. A try lands nothing.`;
    await postNotice(
      await queueContext.forge(),
      queue,
      pull,
      `try ${command}`,
      `${headline.trimStart()}\n\n${block(result.message)}`,
    );
    await updateTry(db, row, { answerDue: false });
  });
}
