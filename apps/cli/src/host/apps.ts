import { app as agent } from '@landq/agent';
import { app as batch } from '@landq/batch';
import { app as build } from '@landq/build';
import { app as conclude } from '@landq/conclude';
import { app as dlq } from '@landq/dlq';
import { UserError } from '@landq/faults';
import { app as forge } from '@landq/forge';
import { app as gateway } from '@landq/gateway';
import { app as mergeSignal } from '@landq/merge-signal';
import { app as runway } from '@landq/runway';
import { app as speculate } from '@landq/speculate';
import { app as stovepipe } from '@landq/stovepipe';
import type { App } from '@landq/worker';

const APPS = [batch, speculate, build, runway, mergeSignal, conclude, dlq, forge, stovepipe, agent, gateway];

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
