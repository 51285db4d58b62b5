import { randomUUID } from 'node:crypto';
import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import type { ProviderConfig } from '@landq/config';
import { type ActivityItem, AGENT_LIMITS } from '@landq/contracts';
import type { MaskStream } from '@landq/processes';
import { ActivityLog } from './activity-log';
import { countCharacters } from './clipped';
import { answerByConfig, isOwnTool, type PermissionRequest, responseWith } from './permissions';
import { requestTextOf } from './request-text';
import { type Display, type ToolCallItem, updatedToolCall } from './tool-calls';

/** Stands for a paragraph break until the text is masked. A mask sees through a control character. */
const BREAK = '\x1e';

interface Answer {
  allow: boolean;
  by: string;
}

/** Whoever has sent a prompt, and follows what the agent does with it. */
export interface PromptListener {
  cancelled: AbortSignal;
  onText(text: string): void;
  onActivity(item: ActivityItem): void;
  /** Puts a request before a person, and waits for the answer. */
  ask(request: PermissionRequest): Promise<Answer>;
}

/** Turns what a process reports during one prompt into text and activity, and answers its permission requests. */
export class ActivePrompt {
  private readonly log = new ActivityLog();
  private readonly toolCalls = new Map<string, ToolCallItem>();
  /** What the program has said of each unfinished call. A permission request may name only a part of that. */
  private readonly unfinished = new Map<string, ToolCallUpdate>();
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
      this.onToolCall(update);
    else if (update.sessionUpdate === 'plan') {
      const entries = update.entries.map(({ content, status }) => ({
        content: this.display.mask.text(content),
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

    const request = {
      id: randomUUID(),
      kind: call.kind,
      ...requestTextOf(this.withEarlierFields(toolCall), call.title, this.display),
    };
    const { allow, by } = await this.answer(request);
    this.report({ type: 'permission', ...request, answer: allow ? 'allowed' : 'refused', by });
    return cancelled.aborted ? { outcome: { outcome: 'cancelled' } } : responseWith(options, allow);
  }

  /** Gives the listener the text that was held back. A reply that is not complete may end inside a secret. */
  end(isComplete: boolean): void {
    const held = this.reply.end();
    this.show(isComplete ? held : this.display.mask.truncated(held));
  }

  private async answer(request: PermissionRequest): Promise<Answer> {
    const rule = answerByConfig(this.provider, request.kind);
    if (rule !== 'ask') return { allow: rule === 'allow', by: 'the config' };
    // Nobody is asked about what cannot be shown whole, so no client can allow it.
    const length = countCharacters(request.detail ?? '');
    const limit = AGENT_LIMITS.permissionLength;
    if (length > limit)
      return { allow: false, by: `landq, which shows at most ${limit} characters; this has ${length}` };
    this.report({ type: 'permission', ...request, answer: 'pending' });
    return this.listener.ask(request);
  }

  private withEarlierFields(update: ToolCallUpdate): ToolCallUpdate {
    const { toolCallId, rawInput, content, locations } = update;
    const earlier = this.unfinished.get(toolCallId);
    return {
      toolCallId,
      rawInput: rawInput ?? earlier?.rawInput,
      content: content ?? earlier?.content,
      locations: locations ?? earlier?.locations,
    };
  }

  private onToolCall(update: ToolCallUpdate): void {
    const { toolCallId: id, status } = update;
    if (status === 'completed' || status === 'failed') this.unfinished.delete(id);
    else this.unfinished.set(id, this.withEarlierFields(update));
    this.report(this.remember(updatedToolCall(this.toolCalls.get(id), update, this.display)));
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
