import type { PermissionOption, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import type { ProviderConfig } from '@landq/config';
import type { PermissionRequestView } from '@landq/contracts';
import { z } from 'zod';
import type { ToolCallItem } from './tool-calls';

export type PermissionRequest = PermissionRequestView;

const TOOL = '(?:ask_question|send_message|get_queue|remove_queued_message|land|request_status|build_log)';

/** The titles that Claude Code and Codex give a call of landq's own tools. */
const OWN_TITLE = new RegExp(`^(?:mcp__landq__|(?:Tool: )?landq[/.])${TOOL}$`);

const GeminiMeta = z.object({ 'gemini-cli': z.object({ mcp: z.object({ server_name: z.string() }) }) });

/**
 * A model chooses the title of a command, but not its kind, so it cannot pass one off as landq's tool. Gemini CLI
 * makes a title of the model's arguments, and names the tool's server in `meta`.
 */
export function isOwnTool({ kind, title }: ToolCallItem, meta: unknown): boolean {
  const server = GeminiMeta.safeParse(meta).data?.['gemini-cli'].mcp.server_name;
  return kind === 'other' && (server === undefined ? OWN_TITLE.test(title) : server === 'landq');
}

export function answerByConfig(
  { permissions, otherwise }: ProviderConfig,
  kind: string,
): 'allow' | 'refuse' | 'ask' {
  if (!Array.isArray(permissions)) return permissions;
  return permissions.some((allowed) => allowed === kind) ? 'allow' : otherwise;
}

/** An answer for this once is preferred, since the program would otherwise stop asking. */
export function responseWith(options: PermissionOption[], allow: boolean): RequestPermissionResponse {
  const [chosen] = (allow ? ['allow_once', 'allow_always'] : ['reject_once', 'reject_always']).flatMap(
    (wanted) => options.filter(({ kind }) => kind === wanted),
  );
  return { outcome: chosen ? { outcome: 'selected', optionId: chosen.optionId } : { outcome: 'cancelled' } };
}
