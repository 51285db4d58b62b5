import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type TestRepo, waitFor } from '@landq/testing';

const hook = (switches: string, stage: string): string => `
cat > /dev/null
[ -n "$TEST_PUSH" ] && exit 0
cd '${switches}' || exit 1
[ -e hold-${stage} ] && : > held-${stage}
while [ -e hold-${stage} ]; do sleep 0.05; done
if [ ${stage} = before ] && [ -e refuse ]; then cat refuse >&2; exit 1; fi
`;

/** `before`: the remote has not moved the ref yet. `after`: it has, and has not said so. */
type Stage = 'before' | 'after';

/** Holds or refuses landq's pushes, through real hooks on the remote. */
export class Pushes {
  private constructor(private readonly switches: string) {}

  static async install(repo: TestRepo, switches: string): Promise<Pushes> {
    mkdirSync(switches);
    await repo.setHook('pre-receive', hook(switches, 'before'));
    await repo.setHook('post-receive', hook(switches, 'after'));
    return new Pushes(switches);
  }

  hold(stage: Stage = 'before'): void {
    rmSync(join(this.switches, `held-${stage}`), { force: true });
    writeFileSync(join(this.switches, `hold-${stage}`), '');
  }

  async held(stage: Stage = 'before'): Promise<void> {
    await waitFor('a push to be held', () => existsSync(join(this.switches, `held-${stage}`)));
  }

  refuse(message: string): void {
    writeFileSync(join(this.switches, 'refuse'), `${message}\n`);
  }

  allow(): void {
    for (const name of ['refuse', 'hold-before', 'hold-after'])
      rmSync(join(this.switches, name), { force: true });
  }
}
