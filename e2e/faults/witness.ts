import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// Builds are counted by process group. Only groups found by two listings in a row count, since those surely overlapped.
const SCRIPT = `
groups() { ps -A -o pgid= -o stat= -o args= | grep "[s]h $0" | awk '$2 !~ /Z/ { print $1 }' | sort -u; }
at_once=$({ groups; groups; } | sort | uniq -d | wc -l)
sleep 0.6
result=passed
[ -e BAD -o -e "$1" ] && result=failed
[ -n "$(ls clash 2>/dev/null | cut -d- -f1 | uniq -d)" ] && result=failed
echo "$(git rev-parse 'HEAD^{tree}') $result $at_once" >> "$0.log"
[ $result = passed ]
`;

export interface Run {
  tree: string;
  passed: boolean;
  atOnce: number;
}

/** CI that keeps its own record, so that the checker need not take landq's word for what was tested. */
export class Witness {
  private readonly file: string;
  readonly command: string;

  /** Every build also fails while the tree holds the file `alsoBad`. */
  constructor(folder: string, name: string, alsoBad = 'BAD') {
    this.file = join(folder, `${name}.sh`);
    writeFileSync(this.file, SCRIPT);
    writeFileSync(`${this.file}.log`, '');
    this.command = `sh '${this.file}' ${alsoBad}`;
  }

  runs(): Run[] {
    const lines = readFileSync(`${this.file}.log`, 'utf8').split('\n').filter(Boolean);
    return lines.map((line) => {
      const [tree = '', result, atOnce] = line.split(/ +/);
      return { tree, passed: result === 'passed', atOnce: Number(atOnce) };
    });
  }
}
