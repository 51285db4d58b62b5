import type { Finding, Pusher } from './forge';

export const ok = (check: string, message: string): Finding => ({ level: 'ok', check, message });

export const warning = (check: string, message: string, fix: string): Finding => ({
  level: 'warning',
  check,
  message,
  fix,
});

export const problem = (check: string, message: string, fix: string): Finding => ({
  level: 'problem',
  check,
  message,
  fix,
});

export const SIGNING_FIX =
  'Give the queue a key that the remote trusts: "sign: { key: PATH }", with a "committer" that owns it.';

export const needsSigning = (message: string): Finding => problem('signing', message, SIGNING_FIX);

export const PUSH_AS_SELF =
  'Set the queue\'s "repo" to the repository\'s HTTP address, with no user in it, so that git pushes as landq.';

export const describePusher = ({ account, isDeployKey }: Pusher): string =>
  account ?? (isDeployKey ? 'a deploy key' : 'whoever owns the credentials of "repo"');
