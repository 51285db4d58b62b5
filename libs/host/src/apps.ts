import { app as agent } from '@landq/apps/agent';
import { app as batch } from '@landq/apps/batch';
import { app as build } from '@landq/apps/build';
import { app as conclude } from '@landq/apps/conclude';
import { app as dlq } from '@landq/apps/dlq';
import { app as forge } from '@landq/apps/forge';
import { app as gateway } from '@landq/apps/gateway';
import { app as mergeSignal } from '@landq/apps/merge-signal';
import { app as runway } from '@landq/apps/runway';
import { app as speculate } from '@landq/apps/speculate';
import { app as stovepipe } from '@landq/apps/stovepipe';
import { UserError } from '@landq/faults';
import type { App } from '@landq/worker';

const APPS = [batch, speculate, build, runway, mergeSignal, conclude, dlq, forge, stovepipe, agent, gateway];

/** Returns the apps in a comma-separated list of names, or every app if there is no list. */
export function chooseApps(only?: string): App[] {
  if (only === undefined) return APPS;
  const names = only.split(',').map((name) => name.trim());
  const unknown = names.find((name) => !APPS.some((app) => app.name === name));
  if (unknown !== undefined) {
    const known = APPS.map(({ name }) => name).join(', ');
    throw new UserError(
      'unknown-app',
      `There is no app named ${JSON.stringify(unknown)}. The apps are: ${known}.`,
    );
  }
  return APPS.filter(({ name }) => names.includes(name));
}
