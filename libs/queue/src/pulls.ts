import type { ForgeConfig } from '@landq/config';
import { type Pin, readTerms, type Terms } from '@landq/forges';
import type { PinnedChange } from '@landq/storage';
import type { Repository } from '@landq/worker';
import { targetRef } from './observe-target';

export type ForgeRepository = Repository & { config: { forge: ForgeConfig } };

export const hasForge = (repository: Repository): repository is ForgeRepository =>
  repository.config.forge !== undefined;

export const targetBranch = async (repository: Repository): Promise<string> =>
  (await targetRef(repository)).replace('refs/heads/', '');

/** What the target asks of a pull request just now. */
export const termsOf = async (repository: ForgeRepository): Promise<Terms> =>
  readTerms(await repository.forge(), repository.config.forge, await targetBranch(repository));

export const pinsOf = (changes: PinnedChange[]): Pin[] =>
  changes.flatMap(({ pull, sha }) => (pull ? [{ number: pull.number, sha, base: pull.base }] : []));

/** A protected or default branch, such as `develop`, must not be moved or deleted when its pull request lands. */
export async function isLongLived(repository: ForgeRepository, branch: string): Promise<boolean> {
  const { forge, remote } = repository;
  return (
    (await (await forge()).isProtected(branch)) || (await remote.defaultBranch()) === `refs/heads/${branch}`
  );
}
