import { createReadStream } from 'node:fs';
import { lstat, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '@landq/faults';
import { glob, isDynamicPattern } from 'tinyglobby';
import { readJunit } from './junit';
import { emptyReport, type TestReport } from './report';

/** Maps each report in a checkout to a stamp that changes whenever the file is written. */
export type ReportFiles = Map<string, string>;

/** Whether the fixed folders at the start of a glob lead out of the checkout. The search would begin there. */
async function startsOutside(root: string, pattern: string): Promise<boolean> {
  const parts = pattern.split('/');
  const start = join(
    root,
    ...parts.slice(
      0,
      parts.findIndex((part) => isDynamicPattern(part)),
    ),
  );
  return !`${await realpath(start).catch(() => root)}/`.startsWith(`${root}/`);
}

export async function listReportFiles(checkout: string, globs: string[]): Promise<ReportFiles> {
  const root = await realpath(checkout);
  const ignore = globs.some((pattern) => pattern.includes('node_modules')) ? [] : ['**/node_modules/**'];
  const isOutside = await Promise.all(globs.map((pattern) => startsOutside(root, pattern)));
  const paths = await glob(
    globs.filter((_, index) => !isOutside[index]),
    {
      cwd: root,
      dot: true,
      followSymbolicLinks: false,
      ignore: [...ignore, '.git/**'],
    },
  );

  const files: ReportFiles = new Map();
  for (const path of paths.sort()) {
    const file = join(root, path);
    // A name that is not UTF-8 cannot be found again.
    const stats = await lstat(file, { bigint: true }).catch(() => undefined);
    // landq reads outside the sandbox, so a link must not lead it out of the checkout.
    if (stats?.isFile() && (await realpath(file)).startsWith(`${root}/`))
      files.set(path, `${stats.ino} ${stats.ctimeNs} ${stats.size}`);
  }
  return files;
}

/** Reads the reports that were written since `before`. Older ones were committed, or belong to an earlier step. */
export async function readNewReports(
  checkout: string,
  globs: string[],
  before: ReportFiles,
): Promise<TestReport> {
  const report = emptyReport();
  try {
    for (const [path, stamp] of await listReportFiles(checkout, globs)) {
      if (before.get(path) !== stamp) await readJunit(report, createReadStream(join(checkout, path)), path);
    }
  } catch (error) {
    report.problem ??= `the reports cannot be read: ${messageOf(error)}`;
  }
  if (report.files === 0) report.problem ??= `no report that matches ${globs.join(', ')} was written`;
  return report;
}
