import type { QueueClient } from '@landq/client';
import type { Culprit, VerdictView, VerifyView } from '@landq/contracts';
import type { Command } from 'commander';
import { clientCommand, type ClientOptions, connectQueue, wholeNumber } from '../connect';
import { colourStatus, EXIT, firstLine, print, tableWithHeaders } from '../terminal';

type Options = ClientOptions & { scope?: string; history?: boolean; limit?: number };

function describeCulprit(culprit: Culprit): string {
  const { sha, request, pull, agentId, author, submittedBy, revert, validation } = culprit;
  const who = request
    ? [request, pull && `#${pull.number}`, agentId ? `agent ${agentId}` : `by ${submittedBy}`]
    : [`a direct push by ${author}`];
  return `broken by ${sha.slice(0, 12)} (${who.filter(Boolean).join(', ')})${revert ? `; ${revert} reverts it` : ''}; its log is validation ${validation}`;
}

function verdictRow({ sha, verdict, validation, redScopes, subject, culprit }: VerdictView): string[] {
  const texts = [redScopes.join(','), subject, culprit ? describeCulprit(culprit) : ''];
  return [sha.slice(0, 12), colourStatus(verdict), String(validation), ...texts.map(firstLine)];
}

async function showHistory(client: QueueClient, options: Options): Promise<void> {
  const page = await client.verdicts({ limit: options.limit });
  const headers = ['COMMIT', 'VERDICT', 'VALIDATION', 'RED IN', 'SUBJECT', ''];
  print(options, page, () => tableWithHeaders(headers, page.items.map(verdictRow), 'No verdicts.'));
}

/** Only the SHA goes to stdout, so that `git checkout $(landq green)` works. */
async function showGreen(client: QueueClient, options: Options): Promise<void> {
  const green = await client.call<{ sha: string | null }>('/green', { query: { scope: options.scope } });
  const { enabled, promote } = await client.call<VerifyView>('/verify');
  if (green.sha || options.json) print(options, green, ({ sha }) => String(sha));
  if (promote?.waitingOn) console.error(firstLine(`${promote.ref} is behind. ${promote.waitingOn}`));
  if (green.sha) return;
  console.error(
    enabled ? 'No commit has been green yet.' : `The queue ${client.queue} has no "verify" in its config.`,
  );
  process.exitCode = EXIT.unsuccessful;
}

export function addGreen(program: Command): void {
  clientCommand(
    program,
    'green',
    'print the last commit that passed validation',
    'landq green --scope web',
    'landq green --history',
  )
    .option('--scope <scope>', 'the last one that is green in this scope')
    .option('--history', 'list the verdicts, and who broke what')
    .option('--limit <n>', 'with --history, at most this many', wholeNumber)
    .action(async (options: Options) => {
      const client = await connectQueue(options);
      await (options.history ? showHistory(client, options) : showGreen(client, options));
    });
}
