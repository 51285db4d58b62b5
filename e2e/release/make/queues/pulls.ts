import { waitFor } from '@landq/testing';
import type { CheckState, Opening } from '../../../forge/stage';
import { CHECK } from '../../observe/finish';
import type { Driver } from '../driver';

export async function openPull(pulls: Driver, branch: string, opening: Opening = {}): Promise<number> {
  await pulls.repo.commit(branch, { [branch]: branch }, { from: opening.base });
  return pulls.site.forge.open(branch, opening);
}

/** Opens a pull request, gives the command to land it, and answers its request's ID. */
async function landPull(
  pulls: Driver,
  branch: string,
  { approved = true, byLabel = false, ...opening }: Opening & { approved?: boolean; byLabel?: boolean } = {},
): Promise<string> {
  const { forge } = pulls.site;
  const pull = await openPull(pulls, branch, opening);
  if (approved) await forge.review(pull, 'bob');
  await (byLabel ? forge.label(pull) : forge.say(pull, '/land'));
  const { id } = await waitFor(`#${pull} to be submitted`, async () =>
    (await pulls.api.requests()).items.find(({ changes }) => changes[0]?.pull?.number === pull),
  );
  return id;
}

async function check(pulls: Driver, id: string | undefined, state: CheckState): Promise<void> {
  await pulls.site.forge.check(String((await pulls.build(id)).headSha), CHECK, state, 'expected 1, got 2');
}

/** Pull requests that land, fail their checks, are closed, are tried, or get a command from a stranger. */
export async function pullsHistory(pulls: Driver): Promise<void> {
  const { forge } = pulls.site;
  const landed = await landPull(pulls, 'landed', { fork: true });
  await check(pulls, landed, 'passed');
  await pulls.ended(landed);

  await check(pulls, await landPull(pulls, 'failed', { byLabel: true }), 'failed');
  await check(pulls, undefined, 'passed');
  await pulls.stores('request_pulls WHERE queue = ? AND kept_ref IS NOT NULL');

  const closed = await landPull(pulls, 'closed', { approved: false });
  await forge.close(forge.state.pulls.length);
  await pulls.ended(closed);

  const refused = await openPull(pulls, 'refused');
  await forge.say(refused, '/land', 'mallory');
  await waitFor('the refusal', async () => (await forge.replies(refused)).length > 0);

  await forge.say(await openPull(pulls, 'tried'), '/try');
  const { headSha } = await pulls.buildOfTry(1);
  await forge.check(String(headSha), CHECK, 'passed');
  await pulls.stores('tries WHERE queue = ? AND result IS NOT NULL AND NOT answer_due');
}

/** Checks that run and that are being stopped, a pull request that lacks its approval, and one on top of that. */
export async function pullsInFlight(pulls: Driver): Promise<void> {
  await check(pulls, await landPull(pulls, 'running'), 'pending');
  const stopping = await landPull(pulls, 'stopping');
  await check(pulls, stopping, 'pending');
  await pulls.api.cancel(stopping);
  await pulls.build(stopping, 'stopping');

  await landPull(pulls, 'held', { approved: false });
  await landPull(pulls, 'on-held', { base: 'held' });
  await pulls.stores('requests WHERE queue = ? AND held_by IS NOT NULL');
}
