import type { Finding } from '@landq/forges';
import { colours, EXIT, print, sanitize } from '../terminal';

const LABELS = {
  ok: colours.green('ok     '),
  warning: colours.yellow('warning'),
  problem: colours.red('problem'),
};
const INDENT = ' '.repeat(21);

function describe({ level, check, message, fix }: Finding): string {
  const text = sanitize(fix ? `${message}\nFix: ${fix}` : message);
  return `${LABELS[level]}  ${check.padEnd(10)}  ${text.replaceAll('\n', `\n${INDENT}`)}`;
}

/** Collects findings. It prints each as it comes, unless they are wanted as JSON. */
export class Findings {
  private readonly all: (Finding & { queue: string | null })[] = [];

  constructor(private readonly options: { json?: boolean }) {}

  heading(text: string): void {
    if (!this.options.json) console.log(`\n${colours.bold(text)}`);
  }

  add(queue: string | null, ...found: Finding[]): void {
    for (const finding of found) {
      this.all.push({ queue, ...finding });
      if (!this.options.json) console.log(describe(finding));
    }
  }

  progress = (line: string): void =>
    console.error(colours.dim(`${'running'.padEnd(INDENT.length)}${sanitize(line)}`));

  /** Whether one of these checks has found a problem with the queue or the machine. */
  hasProblemIn(queue: string, checks: string[]): boolean {
    return this.all.some(
      (one) => one.level === 'problem' && (one.queue ?? queue) === queue && checks.includes(one.check),
    );
  }

  /** Prints the result and sets the exit code. It returns whether there is no problem. */
  end(): boolean {
    const problems = this.all.filter(({ level }) => level === 'problem').length;
    print(
      this.options,
      { problems, findings: this.all },
      () => `\n${problems || 'No'} ${problems === 1 ? 'problem' : 'problems'} found.`,
    );
    if (problems > 0) process.exitCode = EXIT.unsuccessful;
    return problems === 0;
  }
}
