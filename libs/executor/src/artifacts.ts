import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LIMITS } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import { Mask } from '@landq/processes';
import { listReportFiles } from '@landq/test-reports';
import type { Shell } from './shell';
import type { Artifact, ExecutorPort, Outcome } from './task';

const PATHS_NAMED = 3;
/** In hex, how zip, gzip, bzip2, xz, zstd and 7z files begin. */
const ARCHIVE = /^(504b0304|1f8b08|425a683[1-9]|fd377a585a00|28b52ffd|377abcaf271c)/;

const mebibytes = (bytes: number): string => `${bytes / 1024 / 1024} MiB`;

/** Decides which files of a checkout are kept, and remembers why the others are not. */
class Collector {
  private readonly mask: Mask;
  private readonly kept = { files: 0, bytes: 0 };
  private readonly leftOut = new Map<string, string[]>();

  constructor(private readonly shell: Shell) {
    this.mask = new Mask(shell.checkout.secrets);
  }

  async *read(paths: string[]): AsyncGenerator<Artifact> {
    for (const path of paths) {
      const found = await this.contentOf(path).catch(() => 'landq could not read it');
      if (typeof found === 'string') {
        const others = this.leftOut.get(found) ?? [];
        others.push(path);
        this.leftOut.set(found, others);
      } else {
        this.kept.files++;
        this.kept.bytes += found.length;
        yield { path, content: found };
      }
    }
  }

  /** Each cause gets one line, since the end of a log is what explains a failure. */
  noteLeftOut(): void {
    for (const [why, paths] of this.leftOut) {
      const named = paths.slice(0, PATHS_NAMED).map((path) => JSON.stringify(this.mask.text(path)));
      const more = paths.length > PATHS_NAMED ? ` and ${paths.length - PATHS_NAMED} more` : '';
      this.shell.note(`left out of the artifacts, since ${why}: ${named.join(', ')}${more}`);
    }
  }

  /** Returns what to store, or else why the file is left out. */
  private async contentOf(path: string): Promise<Buffer | string> {
    if (this.mask.text(path) !== path) return 'the name holds a secret';
    const file = join(this.shell.checkout.dir, path);
    const overLimit = this.limitPassedBy((await stat(file)).size);
    if (overLimit) return overLimit;
    const content = this.withoutSecrets(await readFile(file));
    // Masking may have made it longer.
    return typeof content === 'string' ? content : (this.limitPassedBy(content.length) ?? content);
  }

  private limitPassedBy(size: number): string | undefined {
    const { artifacts, artifactBytes, jobArtifactBytes } = LIMITS;
    if (this.kept.files >= artifacts) return `a job keeps up to ${artifacts} files`;
    if (size > artifactBytes) return `a file may have up to ${mebibytes(artifactBytes)}`;
    if (this.kept.bytes + size > jobArtifactBytes) return `a job keeps up to ${mebibytes(jobArtifactBytes)}`;
    return undefined;
  }

  private withoutSecrets(content: Buffer): Buffer | string {
    const { secrets, access } = this.shell.checkout;
    if (secrets.length === 0) return content;
    if (isUtf8(content) && !content.includes(0)) return Buffer.from(this.mask.text(content.toString()));
    if (this.mask.isIn(content)) return 'a secret in a file that is not text cannot be masked';
    // Only the set-up gets a registry's credentials, so those alone do not rule out an archive.
    if (Object.keys(access.secrets).length > 0 && ARCHIVE.test(content.toString('hex', 0, 6)))
      return "a compressed file cannot be searched for the job's secrets";
    return content;
  }
}

/** Calls `run`, and hands over the files that it wrote and that match `globs`. Nothing here changes the outcome. */
export async function keepingArtifacts(
  globs: string[] | undefined,
  port: ExecutorPort,
  shell: Shell,
  run: () => Promise<Outcome>,
): Promise<Outcome> {
  if (!globs) return run();
  const list = (): ReturnType<typeof listReportFiles> => listReportFiles(shell.checkout.dir, globs);
  // An overlay shows landq only what was written, so older files are left out of a whole copy too.
  const before = await list().catch(() => undefined);
  const outcome = await run();
  if (outcome.ending.status === 'stopped') return outcome;

  const collector = new Collector(shell);
  try {
    const written = [...(await list())].filter(([path, stamp]) => before?.get(path) !== stamp);
    await port.keepArtifacts(collector.read(written.map(([path]) => path)));
  } catch (error) {
    shell.note(`not all the artifacts could be stored: ${messageOf(error).slice(0, 300)}`);
  }
  collector.noteLeftOut();
  return outcome;
}
