import { forgeDue } from '@landq/contracts';
import { hasForge } from '@landq/queue';
import { type App, defineEffect } from '@landq/worker';
import { deleteOldPulls } from './clean-up';
import { withForgeLease } from './lease';
import { fullRound } from './round';
import { watchForges } from './watch';

const syncWithForge = defineEffect(
  forgeDue,
  async ({ queue }, context) => {
    const queueContext = context.contextOf(queue);
    if (hasForge(queueContext)) await withForgeLease(queueContext, (leased) => fullRound(leased, context));
  },
  { collapse: true },
);

export const app: App = {
  name: 'forge',
  controllers: [syncWithForge],
  services: [watchForges, deleteOldPulls],
};
