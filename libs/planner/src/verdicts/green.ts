import { coveredBy, type JobRule } from '../matrix';
import { type ScopeSet, sharedScope, withoutScopes, withScopes } from '../scopes';
import type { Job, Move } from '../snapshot';

/** Returns the scopes in which the target is green after a target check. `moves` are those since the check began. */
export function greenAfterCheck(
  green: ScopeSet,
  { status, covers }: Pick<Job, 'status' | 'covers'>,
  moves: readonly Pick<Move, 'batch' | 'scopes'>[],
  rules?: readonly JobRule[],
): ScopeSet {
  if (status !== 'passed') return withoutScopes(green, covers);
  const isOutdated = moves.some(
    ({ batch, scopes }) => batch === undefined && sharedScope(coveredBy(rules, scopes), covers),
  );
  return isOutdated ? green : withScopes(green, covers);
}
