// Steps for the scripted agent that report and ask in the shapes that the presets' programs use.

export const report = (sessionUpdate: string, fields: object): string =>
  `report ${JSON.stringify({ sessionUpdate, ...fields })}`;

export const request = (toolCall: object): string => `request ${JSON.stringify(toolCall)}`;

export const textContent = (text: string): object[] => [{ type: 'content', content: { type: 'text', text } }];

/** Claude Code announces a call, and its request then has only the title and the input. */
function claudeAsks(title: string, rawInput: object, announced: object): string {
  const call = { toolCallId: `toolu_${title.length}`, title, rawInput };
  return [report('tool_call', { ...call, status: 'pending', ...announced }), request(call)].join('\n');
}

export const claude = {
  runs: (command: string): string =>
    claudeAsks(
      `\`${command}\``,
      { command, description: 'Tidy up', run_in_background: true },
      { kind: 'execute', content: textContent('Tidy up') },
    ),
  replacesAll: (path: string, oldText: string, newText: string): string =>
    claudeAsks(
      `Edit \`${path}\``,
      { file_path: path, old_string: oldText, new_string: newText, replace_all: true },
      { kind: 'edit', content: [{ type: 'diff', path, oldText, newText }], locations: [{ path }] },
    ),
};

/** Codex asks before it announces a call. The input is its own event, and the title is its summary of that. */
export const codex = {
  runs: (script: string, title: string, cwd: string): string =>
    request({
      toolCallId: 'call_run',
      kind: 'execute',
      status: 'pending',
      title,
      content: textContent('Available Decisions: Approved\nAbort'),
      rawInput: {
        call_id: 'call_run',
        turn_id: 'turn',
        command: ['/bin/bash', '-lc', script],
        cwd,
        parsed_cmd: [{ type: 'unknown', cmd: title }],
      },
    }),
  /** A file that moves has a diff only under its new path. */
  patches: (files: { path: string; movesTo?: string; line: string }[]): string =>
    request({
      toolCallId: 'call_patch',
      kind: 'edit',
      status: 'pending',
      title: `Edit ${files.map(({ path, movesTo = path }) => movesTo).join(', ')}`,
      locations: files.map(({ path, movesTo = path }) => ({ path: movesTo })),
      content: files.map(({ path, movesTo = path, line }) => ({
        type: 'diff',
        path: movesTo,
        oldText: 'old\n',
        newText: `${line}\n`,
      })),
      rawInput: {
        call_id: 'call_patch',
        turn_id: 'turn',
        changes: Object.fromEntries(
          files.map(({ path, movesTo = null, line }) => [
            path,
            { type: 'update', unified_diff: `@@ -1 +1 @@\n-old\n+${line}\n`, move_path: movesTo },
          ]),
        ),
      },
    }),
  fails: (title: string, stderr: string): string =>
    [
      report('tool_call', { toolCallId: 'call_fail', kind: 'execute', status: 'in_progress', title }),
      report('tool_call_update', {
        toolCallId: 'call_fail',
        status: 'failed',
        rawOutput: { call_id: 'call_fail', stdout: '', stderr, aggregated_output: '', exit_code: 1 },
      }),
    ].join('\n'),
};

/** Gemini CLI sends no input, so a command is only in the title. */
function geminiAsks(fields: object): string {
  const call = { status: 'pending', content: [], locations: [], ...fields };
  return [report('tool_call', call), request(call)].join('\n');
}

export const gemini = {
  runs: (command: string): string => geminiAsks({ toolCallId: 'shell-1', kind: 'execute', title: command }),
  writes: (path: string, newText: string): string =>
    geminiAsks({
      toolCallId: 'write-1',
      kind: 'edit',
      title: `Writing to ${path}`,
      content: [{ type: 'diff', path, oldText: '', newText, _meta: { kind: 'add' } }],
      locations: [{ path }],
    }),
};
