import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { accessWith, signInWithToken } from '../data/session';
import { Notice } from '../components/layout';
import { Brand } from './brand';
import { OutageNotice } from './outage';

export function SignIn({ note }: { note?: string }): ReactNode {
  const { mutate, error } = useMutation({ mutationFn: signInWithToken, gcTime: 0 });
  const provider = useQuery({
    queryKey: ['provider'],
    queryFn: () => accessWith('').provider(),
    refetchInterval: ({ state }) => state.status === 'error' && 2_000,
  }).data?.provider;
  const next = new URLSearchParams({ next: location.pathname + location.search });
  const problem = error?.message ?? note;
  return (
    <main className="sign-in">
      <OutageNotice isEmpty />
      <form
        className="card"
        onSubmit={(event) => {
          event.preventDefault();
          mutate(String(new FormData(event.currentTarget).get('token')).trim());
        }}
      >
        <Brand />
        <h1>Sign in</h1>
        {provider && (
          <a className="button primary" href={`${provider.url}?${next}`}>
            Continue with {provider.name}
          </a>
        )}
        <p className="about">
          {provider ? 'Or run' : 'Run'} <code>landq dashboard</code> for a link, or paste a token.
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
        <button className={provider ? 'button' : 'button primary'}>Sign in</button>
      </form>
    </main>
  );
}
