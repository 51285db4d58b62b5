import type { Finding } from './forge';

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

export const needsSigning = (message: string): Finding =>
  problem(
    'signing',
    message,
    'Give the queue a key that the remote trusts: "sign: { key: PATH }", with a "committer" that owns it.',
  );
