import { CI_KINDS, type CiConfig, type CiKind, type JobConfig } from '@landq/config';
import type { Runner } from '../runner';
import { checksRunner } from './checks';
import { commandRunner } from './command';
import { externalRunner } from './external';
import { kubernetesRunner } from './kubernetes';

type Kinds = Pick<JobConfig, CiKind | 'kubernetes'>;
type Options = { [Kind in CiKind]: NonNullable<CiConfig[Kind]> };

/** Makes each kind's runner from the value of its config key. The compiler requires an entry for every key. */
const RUNNERS: { [Kind in CiKind]: (option: Options[Kind], ci: Kinds) => Runner } = {
  command: (command, { kubernetes }) =>
    kubernetes ? kubernetesRunner(command, kubernetes) : commandRunner(command),
  checks: checksRunner,
  external: externalRunner,
};

const create = <Kind extends CiKind>(kind: Kind, option: Options[Kind], ci: Kinds): Runner =>
  RUNNERS[kind](option, ci);

/** The runner that a job asks for. */
export function runnerFor(ci: Kinds): Runner {
  for (const kind of CI_KINDS) {
    const option = ci[kind];
    if (option) return create(kind, option, ci);
  }
  throw new Error(`the config sets none of ${CI_KINDS.join(', ')}`);
}

/** Whether any job of a `build` or `verify` section has a runner with this trait. */
export const someRunner = (
  ci: CiConfig | undefined,
  trait: 'usesExecutor' | 'usesBranches' | 'usesForge',
): boolean => ci !== undefined && Object.values(ci.jobs ?? { ci }).some((job) => runnerFor(job)[trait]);
