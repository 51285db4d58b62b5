import { AccessClient, type Connection } from '@landq/client';
import { createStore, useStore } from './store';

const KEY = 'landq-session';

interface Session {
  token: string | null;
  /** The reason why there is no token, which the sign-in page shows. */
  note?: string;
}

const session = createStore<Session>({ token: localStorage.getItem(KEY) });
// Signing in or out in one tab does so in all.
addEventListener('storage', ({ key, newValue }) => key === KEY && session.set({ token: newValue }));

export const useSession = (): Session => useStore(session);
export const connectionWith = (token: string): Connection => ({ url: location.origin, token });
const accessWith = (token: string): AccessClient => new AccessClient(connectionWith(token));

export function endSession(note?: string): void {
  localStorage.removeItem(KEY);
  session.set({ token: null, note });
}

async function redeemCode(code: string): Promise<void> {
  const { token } = await accessWith('').signIn(code);
  localStorage.setItem(KEY, token);
  session.set({ token });
}

export async function signInFromAddress(): Promise<void> {
  const code = new URLSearchParams(location.hash.slice(1)).get('code');
  if (!code) return;
  history.replaceState(null, '', location.pathname);
  // If the link has been used already, a browser that is signed in stays signed in.
  await redeemCode(code).catch(({ message }: Error) => session.set({ ...session.get(), note: message }));
}

/** The token is traded for a session at once, so the browser never keeps it. */
export async function signInWithToken(token: string): Promise<void> {
  if (!/^[!-~]+$/.test(token))
    throw new Error('The token is not valid: it has a space or an unusual character.');
  await redeemCode((await accessWith(token).signInCode()).code);
}

export async function signOut(): Promise<void> {
  await accessWith(session.get().token ?? '')
    .signOut()
    .finally(endSession);
}
