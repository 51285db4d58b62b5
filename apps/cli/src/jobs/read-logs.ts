import { setTimeout as delay } from 'node:timers/promises';
import type { QueueClient } from '@landq/client';
import type { BuildView, JobView } from '@landq/contracts';
import { labelOf } from './describe';

const POLL_MS = 300;

/** Remembers how far a log has been read. */
class LogReader {
  isFinished = false;
  private offset = 0;

  constructor(
    private readonly client: QueueClient,
    private readonly owner: string,
  ) {}

  /** Yields all that has been stored since the last call. */
  async *news(): AsyncGenerator<string> {
    while (!this.isFinished) {
      const { text, offset, nextOffset, finished } = await this.client.logOf(this.owner, this.offset);
      if (offset > this.offset)
        yield `[${offset - this.offset} bytes dropped: a build keeps the last 10 MiB]\n`;
      [this.offset, this.isFinished] = [nextOffset, finished];
      if (!text) return;
      yield text;
    }
  }
}

export async function* readLog(client: QueueClient, owner: string, follow?: boolean): AsyncGenerator<string> {
  for (const reader = new LogReader(client, owner); ; await delay(POLL_MS)) {
    yield* reader.news();
    if (reader.isFinished || !follow) return;
  }
}

/** One job's output, in whole lines that each begin with its name. */
class JobLines {
  isFinished = false;
  private readonly reader: LogReader;
  private unfinishedLine = '';

  constructor(client: QueueClient, id: number) {
    this.reader = new LogReader(client, `/jobs/${id}`);
  }

  async *news(job: JobView, width: number, isLastCall: boolean): AsyncGenerator<string> {
    const prefixed = (lines: string[]): string =>
      lines.map((line) => `${labelOf(job).padEnd(width)} | ${line}\n`).join('');
    for await (const text of this.reader.news()) {
      const lines = (this.unfinishedLine + text).split('\n');
      this.unfinishedLine = lines.pop() ?? '';
      yield prefixed(lines);
    }
    this.isFinished = job.endedAt !== null;
    if (this.unfinishedLine && (this.isFinished || isLastCall)) yield prefixed([this.unfinishedLine]);
    if (this.isFinished) yield prefixed([`landq: ${[job.status, job.detail].filter(Boolean).join(', ')}`]);
  }
}

/** The output of all the jobs of a running build, as it comes. The build's own log holds only those that have passed. */
export async function* readJobsTogether(
  client: QueueClient,
  owner: string,
  follow?: boolean,
): AsyncGenerator<string> {
  for (const outputs = new Map<number, JobLines>(); ; await delay(POLL_MS)) {
    const { jobs, endedAt } = await client.call<Pick<BuildView, 'jobs' | 'endedAt'>>(owner);
    const isLastCall = endedAt !== null || !follow;
    const width = Math.max(...jobs.map((job) => labelOf(job).length));
    for (const job of jobs.filter((each) => each.startedAt ?? each.endedAt)) {
      const output = outputs.get(job.id) ?? new JobLines(client, job.id);
      outputs.set(job.id, output);
      if (!output.isFinished) yield* output.news(job, width, isLastCall);
    }
    if (isLastCall) return;
  }
}
