import { forgeDue } from '@landq/contracts';
import { hasForge } from '@landq/queue';
import { type App, defineEffect } from '@landq/worker';
import { forgetOldPulls } from './clean-up';
import { holdingLease } from './lease';
import { fullRound } from './round';
import { watchForges } from './watch';

const attendToForge = defineEffect(
  forgeDue,
  async ({ queue }, context) => {
    const repository = context.repository(queue);
    if (hasForge(repository)) await holdingLease(repository, () => fullRound(repository, context));
  },
  { collapse: true },
);

export const app: App = {
  name: 'forge',
  controllers: [attendToForge],
  services: [watchForges, forgetOldPulls],
};
