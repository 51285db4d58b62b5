import type { PermissionOption, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import type { ProviderConfig } from '@landq/config';
import type { PermissionRequestView } from '@landq/contracts';
import type { ToolCallItem } from './tool-calls';

export type PermissionRequest = PermissionRequestView;

const TOOL = '(?:ask_question|send_message|get_queue|remove_queued_message|land|request_status|build_log)';

/** The titles that Claude Code, Codex and Gemini CLI give a call of landq's own tools. */
const OWN_TOOL = new RegExp(
  `^(?:mcp__landq__${TOOL}|(?:Tool: )?landq[/.]${TOOL}|${TOOL} \\(landq MCP Server\\))$`,
);

/** A model chooses the title of a command, but not its kind, so it cannot pass one off as landq's tool. */
export const isOwnTool = ({ kind, title }: ToolCallItem): boolean => kind === 'other' && OWN_TOOL.test(title);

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
