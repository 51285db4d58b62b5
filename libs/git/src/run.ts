import { spawn } from 'node:child_process';

export interface GitOptions {
  cwd?: string;
  input?: string | Buffer;
  /** Added to the process's environment. */
  env?: NodeJS.ProcessEnv;
  timeoutMs?: number;
}

export interface GitResult {
  /** Null when git was killed, for one by its time limit. */
  code: number | null;
  stdout: string;
  stderr: string;
}

// Set when landq is started from a git hook; they would point every call at that repository.
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|NAMESPACE|PREFIX)$/;

export const withoutRepositoryVariables = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));

/** landq reads git's messages, so they must be in English; and nobody is there to answer a prompt. */
const BASE_ENV = { ...withoutRepositoryVariables(process.env), LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0' };

export const withoutCredentials = (text: string): string => text.replace(/(\w:\/\/)[^/\s]*@/g, '$1');

/** Runs git in its own process group, so a time limit also ends ssh, and Ctrl-C does not cut a push short. */
export function tryGit(args: string[], { cwd, input, env, timeoutMs }: GitOptions = {}): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const child = spawn('git', args, {
      cwd,
      env: env ? { ...BASE_ENV, ...env } : BASE_ENV,
      detached: true,
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout?.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr?.on('data', (chunk: Buffer) => stderr.push(chunk));
    // git may exit before it has read everything; its exit code tells.
    child.stdin?.on('error', () => undefined).end(input);

    const giveUp = (): void => {
      try {
        process.kill(-Number(child.pid), 'SIGTERM');
      } catch {
        // It ended in the same moment.
      }
      resolve({ code: null, stdout: '', stderr: `no answer within ${Number(timeoutMs) / 1000} s` });
    };
    const timer = timeoutMs === undefined ? undefined : setTimeout(giveUp, timeoutMs);
    child.on('error', reject).on('close', (code) => {
      clearTimeout(timer);
      resolve({
        code,
        stdout: Buffer.concat(stdout).toString(),
        stderr: withoutCredentials(Buffer.concat(stderr).toString()),
      });
    });
  });
}

export const gitFailure = (args: string[], { code, stderr }: GitResult): Error =>
  new Error(
    `git ${args.find((arg) => /^[a-z][a-z-]+$/.test(arg))} failed: ${stderr.trim() || `exit ${code}`}`,
  );

/** Answers git's output less its last newline, and throws unless it succeeds. */
export async function git(args: string[], options?: GitOptions): Promise<string> {
  const result = await tryGit(args, options);
  if (result.code !== 0) throw gitFailure(args, result);
  return result.stdout.replace(/\n$/, '');
}
