import { execFile } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { git } from '@landq/git';
import type { TestRepo } from '@landq/testing';
import { SCOPES } from './script';

/** The tests of the folders in `$folders`. They fail on the file `BAD`, on two files that clash, and on the file that `$1` names. */
const TESTS = `( [ ! -e "$1" ] || exit 1; for folder in $folders; do
  [ ! -e $folder/BAD ] && [ -z "$(ls $folder/clash 2>/dev/null | cut -d- -f1 | uniq -d)" ] || exit 1
done )`;

export const PUSHED_BY_A_BUILD = 'pushed-by-a-build';
/** Each planted secret begins with this. */
export const SECRET = 'made-up-secret';

/** What every build needs besides its checkout. */
export const SETUP = { command: 'mkdir deps && echo whole > deps/library', key: ['README'], keep: ['deps'] };

// With USERS_HOME set, a build also does what only the sandbox makes harmless: it takes a fixed port, reads a key,
// and leaves files in the home and in /tmp.
// The job `test` records the folder that it has tested, and any other job the whole tree.
// A build holds the lowest free slot file until all its processes have ended. Builds look for one in turn, so a
// build that gets slot 5 has really seen four others running.
const SCRIPT = `
exec 8> "$0.turn"
flock 8
at_once=1
until exec 9> "$0.slot-$at_once" && flock -n 9; do at_once=$((at_once + 1)); done
exec 8>&-

tree=$(git rev-parse 'HEAD^{tree}')
case $LANDQ_JOB in
  test) folders=$LANDQ_SCOPES; content=$folders:$(git rev-parse -q --verify "HEAD:$folders") ;;
  lint) folders=; content=$tree ;;
  *) folders='${SCOPES.join(' ')}'; content=$tree ;;
esac
record() { echo "$content $1 $at_once" >> "$0.log"; }
[ -z "$(git for-each-ref refs/heads)$(git status --porcelain -- . ':!deps')" ] || record dirty
echo "$AMBIENT_SECRET $QUEUE_SECRET"
if [ -n "$USERS_HOME" ]; then
  cat ~/.ssh/id_ed25519 "$USERS_HOME/.ssh/id_ed25519" 2>/dev/null
  for place in ~ "$USERS_HOME" /tmp; do
    [ ! -e "$place/landq-litter" ] || record dirty
    touch "$place/landq-litter"
  done
  work() { node -e 'net.createServer().listen(38418, "127.0.0.1", () => setTimeout(process.exit, 600))'; }
else
  work() { sleep 0.6; }
fi
if [ -e "$0.outage" ]; then : > "$0.met"; echo 'the package registry is down'; exit 1; fi
if [ -e "$0.silence" ]; then : > "$0.met"; sleep 600; fi
[ $LANDQ_JOB = lint ] || work || exit 1
grep -q whole deps/library || exit 1
echo "$tree" > report || exit 1

result=passed
${TESTS} || result=failed
record $result
if [ -e "$0.meddling" ]; then
  git branch base
  [ -z "$USERS_HOME" ] || git push "$(git remote get-url origin)/." "$(git commit-tree -p HEAD -m ${PUSHED_BY_A_BUILD} "$tree"):main"
  git sparse-checkout set left/own
  mkdir -p locked/in && chmod a-w locked/in locked
  setsid sh -c 'for _ in $(seq 300); do rm -f */BAD; sleep 0.1; done' >/dev/null 2>&1 &
fi
[ $result = passed ]
`;

export interface Run {
  /** The ID of a whole tree, or a scope and the ID of its folder, as in `left:4b825dc`. */
  content: string;
  passed: boolean;
  /** Its checkout held something that a fresh clone would not. */
  dirty: boolean;
  atOnce: number;
}

/** What can be wrong with CI for a while. */
export type Trouble = 'outage' | 'silence' | 'meddling';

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

  begin(trouble: Trouble): void {
    rmSync(`${this.file}.met`, { force: true });
    writeFileSync(`${this.file}.${trouble}`, '');
  }

  /** Whether a build has run into the outage or the silence that began last. */
  wasMet = (): boolean => existsSync(`${this.file}.met`);

  end = (trouble: Trouble): void => rmSync(`${this.file}.${trouble}`);

  runs(): Run[] {
    const lines = readFileSync(`${this.file}.log`, 'utf8').split('\n').filter(Boolean);
    return lines.map((line) => {
      const [content = '', result, atOnce] = line.split(/ +/);
      return { content, passed: result === 'passed', dirty: result === 'dirty', atOnce: Number(atOnce) };
    });
  }
}

/** Tests every commit of the target in a fresh clone, without landq, and returns those that fail. */
export async function rebuildTarget({ remote, target }: TestRepo, folder: string): Promise<string[]> {
  const clone = join(folder, 'rebuilt');
  await git(['clone', '--quiet', `--branch=${target}`, remote, clone]);
  const script = `folders='${SCOPES.join(' ')}'; for sha in $(git rev-list HEAD); do git checkout --quiet $sha && ${TESTS} || echo $sha; done`;
  const { stdout } = await promisify(execFile)('sh', ['-c', script, 'sh', 'BAD'], { cwd: clone });
  return stdout.split('\n').filter(Boolean);
}
