import type { PullView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { numberOf, webUrl } from '../format';
import { Icon } from './icon';

const SCOPES_SHOWN = 5;

export const requestPath = (id: string): string => `/requests/${numberOf(id)}`;

export const RequestLink = ({ id }: { id: string }): ReactNode => <Link href={requestPath(id)}>{id}</Link>;

export const Sha = ({ of }: { of: string }): ReactNode => <code title={of}>{of.slice(0, 8)}</code>;

export function ExternalLink({ url, children }: { url: unknown; children: ReactNode }): ReactNode {
  const href = webUrl(url);
  if (!href) return null;
  return (
    <a className="outside" href={href} target="_blank" rel="noreferrer">
      {children}
      <Icon name="outside" />
    </a>
  );
}

export const PullLink = ({ pull }: { pull?: PullView }): ReactNode =>
  pull && <ExternalLink url={pull.url}>Pull request {pull.number}</ExternalLink>;

export function Scopes({ of }: { of: string[] }): ReactNode {
  return (
    <span className="chips" title={of.join(', ')}>
      {of.slice(0, SCOPES_SHOWN).map((scope) => (
        <span key={scope} className="chip">
          {scope === '*' ? 'every scope' : scope}
        </span>
      ))}
      {of.length > SCOPES_SHOWN && <span className="chip">+{of.length - SCOPES_SHOWN}</span>}
    </span>
  );
}
