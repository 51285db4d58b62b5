import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import { formatSize, type QueueClient } from '@landq/client';
import { type ArtifactView, isSplit, jobLabel, type JobView } from '@landq/contracts';
import { messageOf, UserError } from '@landq/faults';
import type { Command } from 'commander';
import { clientCommand } from '../connect';
import { type ChoiceOptions, choose, withChoiceOptions } from '../jobs/choose';
import { labelOf } from '../jobs/describe';
import { print, tableWithHeaders } from '../terminal';

type Options = ChoiceOptions & { download?: string; path?: string };
type Listed = ArtifactView & { job: JobView; savedAs?: string };

/** A change's code chose the name, so control characters are shown as escapes. */
const shown = (path: string): string =>
  path.replace(/\p{Cc}/gu, (code) => `\\x${code.charCodeAt(0).toString(16).padStart(2, '0')}`);

const folderOf = (job: JobView): string =>
  `${job.id}-${jobLabel(job)
    .match(/[\w.]+/g)
    ?.join('-')}`.slice(0, 100);

/** It replaces no file, since a change's code chose the path. */
async function save(client: QueueClient, { job, path }: Listed, folder: string): Promise<string> {
  const file = join(folder, path);
  const refuse = (why: string): never => {
    throw new UserError('bad-setting', `${shown(file)} cannot be written: ${shown(why)}.`);
  };
  if (!resolve(file).startsWith(join(resolve(folder), sep))) refuse('it is outside the folder');
  if (/(^|[/\\])\.git([/\\]|$)/i.test(path)) refuse("git would take it for a repository's own file");
  const content = Buffer.from(await (await client.artifact(job.id, path)).arrayBuffer());
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content, { flag: 'wx' });
  } catch (error) {
    refuse((error as NodeJS.ErrnoException).code === 'EEXIST' ? 'a file is in the way' : messageOf(error));
  }
  return file;
}

async function listOrSave(id: string | undefined, options: Options): Promise<void> {
  const { client, kind, view } = await choose(id, options);
  const jobs = kind === 'job' ? [view] : view.jobs;
  const wanted = options.path?.replace(/\/+$/, '');
  const items: Listed[] = [];
  for (const job of jobs) {
    for (const artifact of await client.artifacts(job.id))
      if (!wanted || `${artifact.path}/`.startsWith(`${wanted}/`)) items.push({ ...artifact, job });
  }
  if (wanted && items.length === 0)
    throw new UserError('not-found', `There is no artifact ${JSON.stringify(wanted)} in ${kind} ${view.id}.`);

  const { download } = options;
  if (download !== undefined) {
    // Jobs often write the same paths, so each gets a folder.
    const hasFolders = kind !== 'job' && isSplit(jobs);
    for (const item of items)
      item.savedAs = await save(client, item, join(download, hasFolders ? folderOf(item.job) : ''));
  }
  const rows = items.map(({ job, size, path, savedAs }) => [
    labelOf(job),
    formatSize(size),
    shown(savedAs ?? path),
  ]);
  const headers = ['JOB', 'SIZE', download === undefined ? 'PATH' : 'SAVED AS'];
  print(options, { items: items.map((item) => ({ ...item, job: item.job.id })) }, () =>
    tableWithHeaders(headers, rows, `No artifacts in ${kind} ${view.id}${view.endedAt ? '' : ' yet'}.`),
  );
}

export function addArtifacts(program: Command): void {
  const command = clientCommand(
    program,
    'artifacts [id]',
    "list or download the files that a request's build left",
    'landq artifacts main/12',
    'landq artifacts main/12 --job e2e:2 --download out',
  );
  withChoiceOptions(command)
    .option('--path <path>', 'only this file or folder')
    .option('--download <folder>', 'save them there; no file is replaced')
    .action(listOrSave);
}
