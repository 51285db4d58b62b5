import { type CallerView, OWN_TOKEN_NAME, type Role } from '@landq/contracts';
import { UserError } from '@landq/faults';
import type { Context } from '@landq/worker';
import { ownToken } from './own-token';
import { hashSecret } from './secret';
import { isSession, tokenHashOfSession } from './sessions';
import { presentToken } from './tokens';

export type { Role };
export type Caller = CallerView;

/** Returns whose token it is, and throws unless it is allowed at least `role`. */
export type Authenticate = (token: string, role: Role) => Promise<Caller>;

/** `submit` and `ci` exclude each other, so that only an admin could vouch for a change of its own. */
export const rolesAllowed = (role: Role): Role[] =>
  role === 'read' ? ['read', 'submit', 'ci', 'admin'] : [...new Set<Role>([role, 'admin'])];

export async function createAuthenticator({ db, settings }: Context): Promise<Authenticate> {
  const ownHash = hashSecret(await ownToken(settings));

  return async (token, needed) => {
    const hash = isSession(token) ? await tokenHashOfSession(db, token) : hashSecret(token);
    // landq's own token is checked without MySQL, so that an operator can still call the API during an outage.
    if (hash === ownHash) return { name: OWN_TOKEN_NAME, role: 'admin' };

    const { name, role } = await presentToken(db, hash);
    const allowed = rolesAllowed(needed);
    if (allowed.includes(role)) return { name, role };
    throw new UserError(
      'forbidden',
      `The token ${name} has the role ${role}, and this needs ${allowed.join(' or ')}.`,
    );
  };
}
