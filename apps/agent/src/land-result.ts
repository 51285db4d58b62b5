import { agentKeyOf, deliverLandResult, deliverReview, deliverTryResult } from '@landq/agents';
import { changesRequested, landResult, tryEnded } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import { fullRefsOf } from '@landq/queue';
import { findTry, getRequest } from '@landq/storage';
import { defineController, defineEffect } from '@landq/worker';
import { branchPrefix } from './branches';

export const reportLandResult = defineEffect(landResult, async ({ queue, request: n, status }, context) => {
  const { db, config, log } = context;
  const request = await getRequest(db, queue, n);
  await db.transaction((tx) => deliverLandResult(tx, config, request));
  if (status !== 'landed' || !request.agentId) return;

  const prefix = branchPrefix(agentKeyOf(request.agentId));
  // The branch of a pull request must stay until `forge` has marked that as merged.
  const unused = fullRefsOf(request.changes.filter(({ pull }) => !pull)).filter((ref) =>
    ref.startsWith(prefix),
  );
  if (unused.length === 0) return;
  // If this fails, the agent's next `land` deletes the branches.
  await context
    .contextOf(queue)
    .remote.deleteRefs(unused)
    .catch((error: unknown) =>
      log.warn({ fault: messageOf(error) }, "an agent's landed branch stays for now"),
    );
});

export const reportTryResult = defineController(tryEnded, async (tx, { queue, try: n }, { config }) => {
  const row = await findTry(tx, queue, n);
  if (row) await deliverTryResult(tx, config, row);
});

export const reportReview = defineEffect(
  changesRequested,
  async ({ queue, request: n, pull, review }, { db, config, contextOf }) => {
    const { agentId } = await getRequest(db, queue, n);
    const found = (await (await contextOf(queue).forge()).changeRequests(pull)).find(
      ({ id }) => id === review,
    );
    if (agentId && found) await db.transaction((tx) => deliverReview(tx, config, agentId, pull, found));
  },
);
