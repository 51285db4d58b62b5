import { forgeDue, headMoved, UserError } from '@landq/contracts';
import { isSigned, readSecret, webhookPath, webhookSecretOf } from '@landq/forges';
import { publish } from '@landq/platform-publish';
import { targetRef } from '@landq/queue';
import { hashOf, touchRequestPulls, updateForgeState } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { z } from 'zod';
import { type Api, InQueue, type Routes } from '../route';

const Numbered = z.object({ number: z.number() }).optional().catch(undefined);

/** The parts of a delivery that say what has changed. */
const Delivery = z.object({
  ref: z.string().catch(''),
  sha: z.string().catch(''),
  check_run: z.object({ head_sha: z.string() }).optional().catch(undefined),
  pull_request: Numbered,
  issue: Numbered,
});

/** Returns nothing for a body that is not JSON. Such a delivery still makes landq read the forge. */
function parseDelivery(body: string): z.output<typeof Delivery> | undefined {
  try {
    return Delivery.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

/** A delivery only triggers a read of the forge. Nothing in it is trusted as a command or a result. */
async function takeDelivery(
  queueContext: QueueContext,
  event: unknown,
  delivery: unknown,
  body: string,
): Promise<void> {
  const { db, queue, config } = queueContext;
  const cause = ['webhook', hashOf([delivery, body])];
  const parsed = parseDelivery(body);
  const needsRef = event === 'push' && config.verify;
  if (needsRef && !parsed)
    throw new UserError(
      'invalid',
      "The body is not JSON. Set the webhook's content type to application/json.",
    );
  const { ref, sha = '', check_run, pull_request, issue } = parsed ?? {};
  const onTarget = needsRef && ref === (await targetRef(queueContext));
  await touchRequestPulls(db, queue, [(pull_request ?? issue)?.number ?? 0], [check_run?.head_sha ?? sha]);
  await updateForgeState(db, queue, { hookedAt: Date.now() });
  await db.transaction(async (tx) => {
    await publish(tx, forgeDue, { queue, cause });
    if (onTarget) await publish(tx, headMoved, { queue, cause });
  });
}

export const forgeRoutes: Routes = async (root, { queueContexts }) => {
  await root.register(async (scope) => {
    const api: Api = scope.withTypeProvider();
    // The signature is over the body as it was sent.
    api.removeAllContentTypeParsers();
    api.addContentTypeParser('*', { parseAs: 'string' }, (_, body, done) => done(null, body));

    api.post(webhookPath(':queue'), {
      config: { role: 'public' },
      schema: {
        summary: "Take a forge's webhook, signed in X-Hub-Signature-256",
        params: InQueue,
        security: [],
        response: { 202: z.object({}) },
      },
      async handler({ params, headers, body }, reply) {
        const queueContext = queueContexts.find(({ queue }) => queue === params.queue);
        const secret = queueContext?.config.forge && webhookSecretOf(queueContext.config.forge);
        const text = typeof body === 'string' ? body : '';
        // An unknown queue gets the same error as a bad signature, so that a stranger cannot discover queues' names.
        if (
          !secret ||
          !(await isSigned(readSecret(secret, process.env), text, headers['x-hub-signature-256']))
        ) {
          throw new UserError(
            'unauthorized',
            "The delivery is not signed with the secret of the queue's forge.webhookSecretEnv or webhookSecretFile.",
          );
        }
        await takeDelivery(queueContext, headers['x-github-event'], headers['x-github-delivery'], text);
        return reply.status(202).send({});
      },
    });
  });
};
