import { StringDecoder } from 'node:string_decoder';
import { Mask, type MaskStream } from '@landq/processes';
import type { ListedTest } from '@landq/test-reports';
import type { Outcome } from './task';

/** Keeps a task's secrets out of its log and its reports. Reasons, comments and webhooks are made from those two. */
export class Masking {
  private readonly mask: Mask;
  private readonly stream: MaskStream;
  private readonly decoder = new StringDecoder();

  constructor(
    private readonly secrets: string[],
    private readonly log: (chunk: Buffer) => void,
  ) {
    this.mask = new Mask(secrets);
    this.stream = this.mask.stream();
  }

  write = (chunk: Buffer): void => {
    // With no secrets, output that is not text is stored as it is.
    this.log(this.secrets.length > 0 ? Buffer.from(this.stream.write(this.decoder.write(chunk))) : chunk);
  };

  /** Writes out what was held back. */
  end(): void {
    this.log(Buffer.from(this.stream.write(this.decoder.end()) + this.stream.end()));
  }

  of({ ending, tests }: Outcome): Outcome {
    if (!tests?.report) return { ending, tests };
    const { report, rerun, verdict } = tests;
    const { failed, retried, problem } = report;
    return {
      ending,
      tests: {
        report: {
          ...report,
          failed: failed.map(this.ofTest),
          retried: retried.map(this.ofTest),
          problem: problem && this.mask.text(problem),
        },
        rerun: rerun && { ...rerun, tests: rerun.tests.map(this.ofTest) },
        verdict,
      },
    };
  }

  private ofTest = <Test extends ListedTest & { message?: string }>(test: Test): Test => ({
    ...test,
    suite: this.mask.text(test.suite),
    classname: this.mask.text(test.classname),
    name: this.mask.text(test.name),
    ...(test.file && { file: this.mask.text(test.file) }),
    // The reader cuts a long message short, perhaps in the middle of a secret.
    ...(test.message && { message: this.mask.truncated(test.message) }),
  });
}
