import type { ReactNode } from 'react';
import { Icon } from '../components/icon';
import { signOut } from '../data/session';
import { switchTheme } from './theme';

export function AccountControls({ name, role }: { name: string; role: string }): ReactNode {
  return (
    <>
      <span className="caller" title={`Role: ${role}`}>
        {name}
      </span>
      <button className="button plain" aria-label="Switch theme" title="Switch theme" onClick={switchTheme}>
        <Icon name="contrast" />
      </button>
      <button className="button plain" aria-label="Sign out" title="Sign out" onClick={() => void signOut()}>
        <Icon name="leave" />
      </button>
    </>
  );
}
