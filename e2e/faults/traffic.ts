import { setTimeout as delay } from 'node:timers/promises';
import { QueueClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import type { GitHubStage } from '../forge';
import { TOKEN, type World } from '../support';
import type { Evidence } from './check';
import type { Change } from './script';

const GLIMPSE_MS = 500;
/** The gap spreads the submissions over the time that a fault lasts. */
const GAP_MS = 400;

/** The users: they take the gateways in turn, and repeat a call until it is answered. */
export class Traffic {
  readonly accepted = new Map<string, string>();
  readonly glimpses: Evidence['glimpses'] = [];
  private calls = 0;

  constructor(
    private readonly world: World,
    private readonly forge: GitHubStage,
  ) {}

  call<T extends object>(work: (api: QueueClient) => Promise<T>): Promise<T> {
    return waitFor('a gateway to answer', async () => {
      const url = await this.world.processes.get(`gateway.${1 + (this.calls++ % 2)}`)?.ready();
      return work(new QueueClient({ url: String(url), token: TOKEN }, 'main'));
    });
  }

  async submit(changes: Change[]): Promise<void> {
    for (const change of changes) {
      const { name, nature, route, isLate } = change;
      if (route === 'tried') await this.tryFirst(change);
      const pull = route === 'reviewed' ? await this.forge.open(name, {}) : undefined;
      const { id } = await this.call((api) => api.submit({ changes: [name], idempotencyKey: name }));
      this.accepted.set(name, id);
      await delay(GAP_MS);
      if (pull) await this.review(pull, id, isLate);
      if (nature === 'cancelled') await this.call((api) => api.cancel(id));
    }
  }

  private async tryFirst({ name, isLate }: Change): Promise<void> {
    const { id } = await this.call((api) => api.submitTry([name]));
    await waitFor(`try ${id} to get on`, async () => {
      const { status, endedAt } = await this.call((api) => api.try(id));
      return isLate ? endedAt !== null : status !== 'waiting';
    });
  }

  private async review(pull: number, request: string, isLate: boolean): Promise<void> {
    await waitFor(`the early build of ${request} to get on`, async () => {
      const [build] = await this.call((api) => api.buildsFor(request));
      return build && (!isLate || build.endedAt !== null);
    });
    await this.forge.review(pull, 'bob');
  }

  /** Notes what the requests in flight say that they wait on, until `signal` fires. */
  async watch(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await delay(GLIMPSE_MS)) {
      const { items } = await this.call((api) => api.requests({ status: 'accepted,speculating,landing' }));
      this.glimpses.push(...items.map(({ id, waitingOn }) => ({ id, waitingOn })));
    }
  }
}
