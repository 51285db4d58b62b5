import { join } from 'node:path';
import which from 'which';
import { CondaPrograms } from '../../support/conda';

const conda = new CondaPrograms('gitea', ['gitea=1.25']);
const onPath = (): string | null => which.sync('gitea', { nothrow: true });

export const NO_GITEA =
  'Gitea is not installed. Put gitea on the PATH, or micromamba, mamba or conda to install it with.';

export const giteaIsAtHand = (): boolean => onPath() !== null || conda.areAtHand;

/** The machine's own Gitea, or else conda-forge's. */
export const provideGitea = async (): Promise<string> => onPath() ?? join(await conda.provide(), 'gitea');
