import { AccessClient, ApiError, type Connection } from '@landq/client';
import { fetchWithLimits } from './fetching';
import { createStore, useStore } from './store';

const KEY = 'landq-session';
const SIGN_OUT_MS = 3_000;

interface Session {
  token: string | null;
  /** The reason why there is no token, which the sign-in page shows. */
  note?: string;
}

const session = createStore<Session>({ token: localStorage.getItem(KEY) });
// Signing in or out in one tab does so in all.
addEventListener('storage', ({ key, newValue }) => key === KEY && session.set({ token: newValue }));

export const useSession = (): Session => useStore(session);
export const connectionWith = (token: string): Connection => ({
  url: location.origin,
  token,
  fetch: fetchWithLimits,
});
export const accessWith = (token: string): AccessClient => new AccessClient(connectionWith(token));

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
  const { code, error } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (!code && !error) return;
  history.replaceState(null, '', location.pathname + location.search);
  if (!code) return session.set({ ...session.get(), note: error });
  // If the link has been used already, a browser that is signed in stays signed in.
  await redeemCode(code).catch(({ message }: Error) => session.set({ ...session.get(), note: message }));
}

/** The token is traded for a session at once, so the browser never keeps it. */
export async function signInWithToken(token: string): Promise<void> {
  if (!/^[!-~]+$/.test(token))
    throw new Error('The token is not valid: it has a space or an unusual character.');
  await redeemCode((await accessWith(token).signInCode()).code);
}

const STILL_VALID =
  'This browser has forgotten your session, but landq could not be told. The session lives on until it expires, within 7 days.';

/** The browser forgets the session at once, since the person may walk away while landq hangs. */
export async function signOut(): Promise<void> {
  const access = accessWith(session.get().token ?? '');
  endSession();
  const warn = (): void => void (session.get().token || session.set({ token: null, note: STILL_VALID }));
  const late = setTimeout(warn, SIGN_OUT_MS);
  await access.signOut().then(
    () => session.get().token || session.set({ token: null }),
    (error: unknown) => (error instanceof ApiError && error.status === 401) || warn(),
  );
  clearTimeout(late);
}
