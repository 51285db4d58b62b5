import type { Config, SignInConfig } from '@landq/config';
import { messageOf, TransientFault, UserError } from '@landq/faults';
import { deleteSignIn, findSignIn, type SignInRow, updateSignIn } from '@landq/storage';
import type { Context } from '@landq/worker';
import ms from 'ms';
import { Grant, renewed, signInEnded } from './grant';
import { personByGroups } from './groups';
import type { Person } from './person';
import { openProvider, type Provider, providerName } from './provider';
import { personOnForge } from './repository-rights';

/** While the provider cannot be asked, the last known roles hold for this long past their recheck. */
const GRACE_MS = ms('5m');

export const readPerson = (provider: Provider, grant: Grant, config: Config): Promise<Person> =>
  (provider.config.type === 'oidc' ? personByGroups : personOnForge)(provider, grant, config);

async function recheck({ db, config }: Context, provider: Provider, row: SignInRow): Promise<Person> {
  const stored = await provider.unseal(row.sealedGrant, Grant);
  if (!stored) throw signInEnded(provider);
  const grant = await renewed(provider, stored);
  // The old refresh token may be spent, so the new one is stored before anything else can fail.
  if (grant !== stored)
    await updateSignIn(db, row.id, { sealedGrant: await provider.seal(grant, row.expiresAt) });
  const person = await readPerson(provider, grant, config);
  await updateSignIn(db, row.id, { ...person, checkedAt: Date.now() });
  return person;
}

/** Returns nothing if another call does the recheck. A refresh token may work only once, so only one call may use it. */
async function recheckAlone(
  context: Context,
  signIn: SignInConfig,
  { id, triedAt }: SignInRow,
): Promise<Person | undefined> {
  const { db } = context;
  const lock = await db.tryLock(`sign-in/${id}`);
  if (!lock) return undefined;
  try {
    // The last holder of the lock may have stored a new refresh token since the caller read the row.
    const row = await findSignIn(db, id);
    if (row?.triedAt !== triedAt) return undefined;
    await updateSignIn(db, id, { triedAt: Date.now() });
    return await recheck(context, await openProvider(signIn), row);
  } finally {
    await lock.release();
  }
}

/** The person of a sign-in, with roles that the provider has confirmed lately. It ends a sign-in that has none left. */
export async function presentPerson(context: Context, row: SignInRow): Promise<Person> {
  const {
    db,
    log,
    config: { signIn },
  } = context;
  const now = Date.now();
  if (!signIn || row.expiresAt <= now)
    throw new UserError('unauthorized', 'The session has ended. Sign in again.');

  if (now - row.triedAt >= signIn.recheck) {
    try {
      const person = await recheckAlone(context, signIn, row);
      if (person) return person;
    } catch (error) {
      if (error instanceof UserError) {
        await deleteSignIn(db, row.id);
        throw error;
      }
      log.warn({ person: row.name, fault: messageOf(error) }, "a person's rights could not be read");
    }
  }
  if (now - row.checkedAt > signIn.recheck + GRACE_MS)
    throw new TransientFault(`${providerName(signIn)} has not confirmed your rights`);
  return { name: row.name, roles: row.roles };
}
