import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { App } from './app';
import { cache } from './data/cache';
import { signInFromAddress } from './data/session';
import { applyTheme } from './shell/theme';

applyTheme();
// A link that is pasted into an open tab changes only the fragment.
addEventListener('hashchange', () => void signInFromAddress());

void signInFromAddress().then(() =>
  createRoot(document.getElementById('root') as HTMLElement).render(
    <QueryClientProvider client={cache}>
      <App />
    </QueryClientProvider>,
  ),
);
