import { type CallerView, OWN_TOKEN_NAME, type Role } from '@landq/contracts';
import { UserError } from '@landq/faults';
import { findSignIn, hashSecret } from '@landq/storage';
import type { Context } from '@landq/worker';
import { ownToken } from './own-token';
import { presentPerson } from './people/rights';
import { isSession, presentSession } from './sessions';
import { presentToken } from './tokens';

export type { Role };
export type Caller = CallerView;

/** Returns whose token it is, and throws unless it is allowed at least `role` in each of `queues`. */
export type Authenticate = (token: string, role: Role, queues?: string[]) => Promise<Caller>;

/** `submit` and `ci` exclude each other, so that only an admin could vouch for a change of its own. */
export const rolesAllowed = (role: Role): Role[] =>
  role === 'read' ? ['read', 'submit', 'ci', 'admin'] : [...new Set<Role>([role, 'admin'])];

/** A token has one role, in all queues or in those that it names. A person has none in a queue whose repository they may not read. */
export function roleIn({ role, roles }: Caller, queue: string): Role | undefined {
  if (!roles) return role;
  return Object.hasOwn(roles, queue) ? roles[queue] : undefined;
}

function requireRole(caller: Caller, needed: Role, queues: string[]): void {
  const allowed = rolesAllowed(needed);
  const need = `and this needs ${allowed.join(' or ')}`;
  if (!caller.roles && !allowed.includes(caller.role))
    throw new UserError('forbidden', `The token ${caller.name} has the role ${caller.role}, ${need}.`);
  for (const queue of queues) {
    const role = roleIn(caller, queue);
    if (!role || !allowed.includes(role))
      throw new UserError(
        'forbidden',
        `${caller.name} has ${role ? `the role ${role}` : 'no role'} in the queue ${queue}, ${need}.`,
      );
  }
}

export async function createAuthenticator(context: Context): Promise<Authenticate> {
  const { db, settings } = context;
  const ownHash = hashSecret(await ownToken(settings));

  async function identify(token: string, isBeyondQueues: boolean): Promise<Caller> {
    const hash = isSession(token) ? (await presentSession(db, token)).tokenHash : hashSecret(token);
    // landq's own token is checked without MySQL, so that an operator can still call the API during an outage.
    if (hash === ownHash) return { name: OWN_TOKEN_NAME, role: 'admin' };
    const signIn = isSession(token) ? await findSignIn(db, hash) : undefined;
    if (!signIn) {
      const { name, role, queues } = await presentToken(db, hash);
      if (!queues) return { name, role };
      // Otherwise one that names every present queue could make a token for all that are added later.
      if (isBeyondQueues)
        throw new UserError(
          'forbidden',
          `The token ${name} is only for ${queues.join(', ')}, and this concerns every queue.`,
        );
      return { name, role, roles: Object.fromEntries(queues.map((queue) => [queue, role])) };
    }
    const { name, roles } = await presentPerson(context, signIn);
    const lowest = (['read', 'submit'] as const).find((role) => Object.values(roles).includes(role));
    return { name, role: lowest ?? 'admin', roles };
  }

  return async (token, needed, queues) => {
    const caller = await identify(token, !queues && needed !== 'read');
    // What belongs to no queue and needs more than `read`, such as a reload, needs that role in every queue.
    requireRole(caller, needed, queues ?? (needed === 'read' ? [] : Object.keys(context.config.queues)));
    return caller;
  };
}
