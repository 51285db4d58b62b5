import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { dirname, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { ProviderConfig } from '@landq/config';
import { DIE_WITH_OWNER, signalGroup } from '@landq/processes';
import type { Context } from '@landq/worker';

export interface AgentCommand {
  argv: string[];
  cwd: string;
  /** The process's whole environment. It inherits nothing from landq. */
  env: NodeJS.ProcessEnv;
  /** The values to hide wherever landq quotes the process's output. */
  secrets: string[];
}

const STOP_GRACE_MS = 1_000;
const TAIL_LENGTH = 1_000;

const WRAPPER_SCRIPT = `${DIE_WITH_OWNER} exec "$@" 3<&-`;

export function commandOf(
  context: Context,
  queue: string,
  provider: ProviderConfig,
  cwd: string,
): AgentCommand {
  const env = { ...context.repository(queue).env };
  const secrets: string[] = [];
  for (const [name, given] of Object.entries(provider.env)) {
    const value = typeof given === 'string' ? given : process.env[given.fromEnv];
    if (typeof given !== 'string') {
      if (!value)
        throw new Error(`Its provider needs ${given.fromEnv}, which is not set in landq's environment.`);
      secrets.push(value);
    }
    env[name] = value;
  }
  // A relative path is resolved from the config file. Otherwise it would name a file in the clone, which the
  // agent can rewrite.
  const folder = dirname(context.settings.configFile);
  const argv = provider.command.map((word) => (/^\.\.?\//.test(word) ? resolve(folder, word) : word));
  return { argv, cwd, env, secrets };
}

/** An agent's process, in a process group of its own. */
export class AgentProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves to a sentence that says how the process ended, once its whole group has been killed. */
  readonly ended: Promise<string>;
  private errorOutput = '';

  constructor(private readonly command: AgentCommand) {
    const { argv, cwd, env } = command;
    const child = spawn('/bin/sh', ['-c', WRAPPER_SCRIPT, 'sh', ...argv], {
      cwd,
      env,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    this.child = child;
    child.stdin.on('error', () => undefined);
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.errorOutput = (this.errorOutput + text).slice(-16 * TAIL_LENGTH);
    });
    const closed = new Promise((done) => child.on('close', done));
    this.ended = new Promise<string>((done) => {
      child.on('error', ({ message }) => done(`could not start (${message})`));
      child.on('exit', (code, signal) => done(signal ? `was ended by ${signal}` : `exited with ${code}`));
    }).then(async (how) => {
      signalGroup(this.child, 'SIGKILL');
      // A daemon that left the group can hold the output open for ever.
      await Promise.race([closed, delay(STOP_GRACE_MS, undefined, { ref: false })]);
      for (const stream of child.stdio) stream?.destroy();
      const tail = this.withoutSecrets(this.errorOutput).trim().slice(-TAIL_LENGTH);
      return `The agent's process ${how}.${tail && `\n${tail}`}`;
    });
  }

  withoutSecrets(text: string): string {
    return this.command.secrets.reduce((clean, secret) => clean.replaceAll(secret, '[secret]'), text);
  }

  async stop(): Promise<string> {
    if (this.child.exitCode === null && this.child.signalCode === null) {
      signalGroup(this.child, 'SIGTERM');
      const late = await Promise.race([this.ended, delay(STOP_GRACE_MS, true, { ref: false })]);
      if (late === true) signalGroup(this.child, 'SIGKILL');
    }
    return this.ended;
  }
}
