import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { App } from './app';
import { cache } from './data/cache';
import { watchHealth } from './data/health';
import { signInFromAddress } from './data/session';
import { Connecting } from './shell/bare-page';
import { applyTheme } from './shell/theme';

applyTheme();
// A link that is pasted into an open tab changes only the fragment.
addEventListener('hashchange', () => void signInFromAddress());

void watchHealth();

const root = createRoot(document.getElementById('root') as HTMLElement);
root.render(<Connecting />);
void signInFromAddress().then(() =>
  root.render(
    <QueryClientProvider client={cache}>
      <App />
    </QueryClientProvider>,
  ),
);
