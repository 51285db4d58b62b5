import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { DIE_WITH_OWNER, killMarked, type Mask, signalGroup } from '@landq/processes';
import type { AgentCommand } from './command';

const STOP_GRACE_MS = 1_000;
const MARK = 'AGENT_PROCESS_MARK';
const TAIL_LENGTH = 1_000;

const WRAPPER_SCRIPT = `${DIE_WITH_OWNER} exec "$@" 3<&-`;

/** An agent's process, in a process group of its own. */
export class AgentProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves to a sentence that says how the process ended, once all that it started has been killed. */
  readonly ended: Promise<string>;
  private errorOutput = '';

  constructor({ argv, cwd, env }: AgentCommand, mask: Mask) {
    const id = randomUUID();
    const child = spawn('/bin/sh', ['-c', WRAPPER_SCRIPT, 'sh', ...argv], {
      cwd,
      env: { ...env, [MARK]: id },
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    this.child = child;
    child.stdin.on('error', () => undefined);
    const errors = mask.stream();
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.errorOutput = (this.errorOutput + errors.write(text)).slice(-16 * TAIL_LENGTH);
    });
    const closed = new Promise((done) => child.on('close', done));
    this.ended = new Promise<string>((done) => {
      child.on('error', ({ message }) => done(`could not start (${message})`));
      child.on('exit', (code, signal) => done(signal ? `was ended by ${signal}` : `exited with ${code}`));
    }).then(async (how) => {
      signalGroup(this.child, 'SIGKILL');
      await killMarked(`${MARK}=${id}`);
      // Outside the sandbox, a daemon that has dropped the mark can hold the output open for ever.
      await Promise.race([closed, delay(STOP_GRACE_MS, undefined, { ref: false })]);
      for (const stream of child.stdio) stream?.destroy();
      const tail = (this.errorOutput + mask.truncated(errors.end())).trim().slice(-TAIL_LENGTH);
      return `The agent's process ${how}.${tail && `\n${tail}`}`;
    });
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
