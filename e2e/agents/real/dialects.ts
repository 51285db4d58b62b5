/** One answer of the model: some words, a shell command, a new file, or a call of one of landq's tools. */
export type Step =
  { say: string } | { sh: string } | { write: string; content: string } | { tool: string; input?: object };

export interface ModelRequest {
  model?: string;
  tools?: {
    name?: string;
    type?: string;
    tools?: { name: string }[];
    functionDeclarations?: { name: string }[];
  }[];
}

/** One vendor's streaming API, as its reference describes it. */
export interface Dialect {
  path: RegExp;
  /** The names of the tools that a request offers. A request with none is a side call, such as for a title. */
  toolsIn(request: ModelRequest): string[];
  events(step: Step, tools: string[], id: string): object[];
}

function landqTool(tools: string[], name: string): string {
  const found = tools.find((tool) => tool.includes('landq') && tool.endsWith(name));
  if (!found) throw new Error(`The program does not offer landq's ${name}, only: ${tools.join(', ')}`);
  return found;
}

const anthropic: Dialect = {
  path: /^\/v1\/messages(\?|$)/,
  toolsIn: ({ tools = [] }) => tools.flatMap(({ name }) => name ?? []),
  events(step, tools, id) {
    const call = (name: string, input: object): [object, object] => [
      { type: 'tool_use', id: `toolu_${id}`, name, input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    ];
    const [block, delta] =
      'say' in step
        ? [
            { type: 'text', text: '' },
            { type: 'text_delta', text: step.say },
          ]
        : 'sh' in step
          ? call('Bash', { command: step.sh })
          : 'write' in step
            ? call('Write', { file_path: step.write, content: step.content })
            : call(landqTool(tools, step.tool), step.input ?? {});
    const usage = { input_tokens: 1, output_tokens: 1 };
    return [
      {
        type: 'message_start',
        message: { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'mock', content: [], usage },
      },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: 'say' in step ? 'end_turn' : 'tool_use' }, usage },
      { type: 'message_stop' },
    ];
  },
};

const openai: Dialect = {
  path: /^\/v1\/responses$/,
  toolsIn: ({ tools = [] }) =>
    tools.flatMap(
      ({ name, type, tools: inner }) => inner?.map((tool) => `${name} ${tool.name}`) ?? name ?? type ?? [],
    ),
  events(step, tools, id) {
    function call(tool: string, input: object): object {
      const [name, namespace] = tool.split(' ').reverse();
      return {
        type: 'function_call',
        call_id: `call_${id}`,
        name,
        namespace,
        arguments: JSON.stringify(input),
      };
    }
    const patchOf = (path: string, content: string): string =>
      `*** Begin Patch\n*** Add File: ${path}\n${content.trimEnd().replace(/^/gm, '+')}\n*** End Patch`;
    const message = (text: string): object => ({
      type: 'message',
      role: 'assistant',
      id: `msg_${id}`,
      content: [{ type: 'output_text', text }],
    });
    const item =
      'say' in step
        ? message(step.say)
        : 'sh' in step
          ? call('exec_command', { cmd: step.sh, yield_time_ms: 30_000 })
          : 'write' in step
            ? {
                type: 'custom_tool_call',
                call_id: `call_${id}`,
                name: 'apply_patch',
                input: patchOf(step.write, step.content),
              }
            : call(landqTool(tools, step.tool), step.input ?? {});
    return [
      { type: 'response.created', response: { id } },
      ...('say' in step
        ? [
            { type: 'response.output_item.added', item: message('') },
            { type: 'response.output_text.delta', delta: step.say },
          ]
        : []),
      { type: 'response.output_item.done', item },
      {
        type: 'response.completed',
        response: { id, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } },
      },
    ];
  },
};

const google: Dialect = {
  path: /:streamGenerateContent/,
  toolsIn: ({ tools = [] }) =>
    tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
  events(step, tools) {
    const call = (name: string, args: object): object => ({ functionCall: { name, args } });
    const part =
      'say' in step
        ? { text: step.say }
        : 'sh' in step
          ? call('run_shell_command', { command: step.sh })
          : 'write' in step
            ? call('write_file', { file_path: step.write, content: step.content })
            : call(landqTool(tools, step.tool), step.input ?? {});
    return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] }];
  },
};

export const DIALECTS = [anthropic, openai, google];
