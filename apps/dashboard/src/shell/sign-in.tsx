import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { signInWithToken } from '../data/session';
import { Notice } from '../components/layout';
import { Brand } from './brand';

export function SignIn({ note }: { note?: string }): ReactNode {
  const { mutate, error } = useMutation({ mutationFn: signInWithToken, gcTime: 0 });
  const problem = error?.message ?? note;
  return (
    <main className="sign-in">
      <form
        className="card"
        onSubmit={(event) => {
          event.preventDefault();
          mutate(String(new FormData(event.currentTarget).get('token')).trim());
        }}
      >
        <Brand />
        <h1>Sign in</h1>
        <p className="about">
          Run <code>landq dashboard</code> for a link, or paste a token.
        </p>
        <div role="alert">
          {problem && (
            <Notice tone="tone-bad" icon="alert">
              {problem}
            </Notice>
          )}
        </div>
        <label>
          Token
          <input name="token" type="password" placeholder="lq_…" autoComplete="off" required autoFocus />
        </label>
        <button className="button primary">Sign in</button>
      </form>
    </main>
  );
}
