import { randomUUID } from 'node:crypto';
import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
} from '@agentclientprotocol/sdk';
import type { ProviderConfig } from '@landq/config';
import type { ActivityItem } from '@landq/contracts';
import type { MaskStream } from '@landq/processes';
import { ActivityLog } from './activity-log';
import { answerByConfig, isOwnTool, type PermissionRequest, responseWith } from './permissions';
import { clipped, type Display, type ToolCallItem, updatedToolCall } from './tool-calls';

const PLAN_ENTRIES = 50;
const PLAN_ENTRY_LENGTH = 300;
/** Stands for a paragraph break until the text is masked. A mask sees through a control character. */
const BREAK = '\x1e';

/** Whoever has sent a prompt, and follows what the agent does with it. */
export interface PromptListener {
  cancelled: AbortSignal;
  onText(text: string): void;
  onActivity(item: ActivityItem): void;
  /** Puts a request before a person, and waits for the answer. */
  ask(request: PermissionRequest): Promise<{ allow: boolean; by: string }>;
}

/** Turns what a process reports during one prompt into text and activity, and answers its permission requests. */
export class ActivePrompt {
  private readonly log = new ActivityLog();
  private readonly toolCalls = new Map<string, ToolCallItem>();
  private readonly reply: MaskStream;
  private endsInMidLine = false;
  private hasActedSinceText = false;

  constructor(
    private readonly provider: ProviderConfig,
    private readonly listener: PromptListener,
    private readonly display: Display,
  ) {
    this.reply = display.mask.stream();
  }

  onUpdate(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text')
      this.onText(update.content.text);
    else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update')
      this.report(
        this.remember(updatedToolCall(this.toolCalls.get(update.toolCallId), update, this.display)),
      );
    else if (update.sessionUpdate === 'plan') {
      const entries = update.entries.slice(0, PLAN_ENTRIES).map(({ content, status }) => ({
        content: clipped(this.display.mask.text(content), PLAN_ENTRY_LENGTH),
        status,
      }));
      this.report({ type: 'plan', id: 'plan', entries });
    }
  }

  async decide({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const { cancelled } = this.listener;
    if (cancelled.aborted) return { outcome: { outcome: 'cancelled' } };
    const announced = this.toolCalls.get(toolCall.toolCallId);
    const call = updatedToolCall(announced, toolCall, this.display);
    const isOwn = [call, announced].some((known) => known && isOwnTool(known, toolCall._meta));
    // The text of a request is the program's wording of the question, and not the call's output.
    this.remember(isOwn && announced ? announced : { ...call, output: announced?.output });
    if (isOwn) return responseWith(options, true);

    const detail = call.diffs?.map(({ path, patch }) => `${path}\n${patch}`).join('\n') ?? call.input;
    const request = {
      id: randomUUID(),
      kind: call.kind,
      title: call.title,
      detail: detail && clipped(detail),
    };
    const rule = answerByConfig(this.provider, call.kind);
    if (rule === 'ask') this.report({ type: 'permission', ...request, answer: 'pending' });
    const { allow, by } =
      rule === 'ask' ? await this.listener.ask(request) : { allow: rule === 'allow', by: 'the config' };
    // An allowed call has an item of its own, with the same detail.
    this.report({
      type: 'permission',
      ...request,
      ...(allow && { detail: undefined }),
      answer: allow ? 'allowed' : 'refused',
      by,
    });
    return cancelled.aborted ? { outcome: { outcome: 'cancelled' } } : responseWith(options, allow);
  }

  /** Gives the listener the text that was held back. A reply that is not complete may end inside a secret. */
  end(isComplete: boolean): void {
    const held = this.reply.end();
    this.show(isComplete ? held : this.display.mask.truncated(held));
  }

  /** What a model says before and after a tool call would otherwise run together. */
  private onText(text: string): void {
    if (text === '') return;
    this.show(this.reply.write(this.endsInMidLine && this.hasActedSinceText ? BREAK + text : text));
    this.endsInMidLine = !text.endsWith('\n');
    this.hasActedSinceText = false;
  }

  private show(masked: string): void {
    if (masked !== '') this.listener.onText(masked.replaceAll(BREAK, '\n\n'));
  }

  private remember(call: ToolCallItem): ToolCallItem {
    this.hasActedSinceText ||= !this.toolCalls.has(call.id);
    this.toolCalls.set(call.id, call);
    return call;
  }

  private report(item: ActivityItem): void {
    this.listener.onActivity(this.log.admit(item));
  }
}
