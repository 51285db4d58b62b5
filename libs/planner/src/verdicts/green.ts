import { type ScopeSet, sharedScope, withoutScopes, withScopes } from '../scopes';
import type { Build, Move } from '../snapshot';

/** Returns the scopes in which the target is green after a target check. `moves` are those since the check began. */
export function greenAfterCheck(
  green: ScopeSet,
  { status, covers }: Pick<Build, 'status' | 'covers'>,
  moves: readonly Pick<Move, 'batch' | 'scopes'>[],
): ScopeSet {
  if (status !== 'passed') return withoutScopes(green, covers);
  const isOutdated = moves.some(({ batch, scopes }) => batch === undefined && sharedScope(scopes, covers));
  return isOutdated ? green : withScopes(green, covers);
}
