import { loginCodeOf } from '@landq/client';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Notice } from '../components/layout';
import { accessWith } from '../data/session';
import { Brand } from './brand';

/** The page that `landq login` sends a person to. */
export function ApproveLogin({
  hash,
  token,
  name,
}: {
  hash: string;
  token: string;
  name: string;
}): ReactNode {
  const { mutate, error, isSuccess, isPending } = useMutation({
    mutationFn: () => accessWith(token).approveLogin(hash),
  });
  return (
    <main className="sign-in">
      <form className="card" onSubmit={(event) => event.preventDefault()}>
        <Brand />
        <h1>{isSuccess ? 'Your terminal is logged in' : `Log in a terminal as ${name}?`}</h1>
        {!isSuccess && (
          <>
            <p className="about">
              Go on only if you ran <code>landq login</code> yourself, and it shows the code{' '}
              <strong className="unbroken">{loginCodeOf(hash)}</strong>. Whoever ran it can then do all that
              you can.
            </p>
            <div role="alert">
              {error && (
                <Notice tone="tone-bad" icon="alert">
                  {error.message}
                </Notice>
              )}
            </div>
            <button
              className="button primary"
              aria-disabled={isPending}
              onClick={({ detail: clicks }) => clicks < 2 && !isPending && mutate()}
            >
              Approve
            </button>
          </>
        )}
        <Link href="/">Go to the dashboard</Link>
      </form>
    </main>
  );
}
