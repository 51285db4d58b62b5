import { stateOf } from '../api-shapes';
import { expecting } from '../fault';
import type { Check } from '../forge';
import { PAGE_SIZE, type RepoApi } from '../http/repo-api';

/** A status names only its author's account, which for an App is its slug followed by `[bot]`. */
async function appBehind(api: RepoApi, login = ''): Promise<number | undefined> {
  const app_slug = /^(.+)\[bot\]$/.exec(login)?.[1];
  if (app_slug === undefined) return undefined;
  return (await api.client.request('GET /apps/{app_slug}', { app_slug }).catch(expecting(403, 404)))?.data
    ?.id;
}

/** A check that is named in `apps` is left out unless that App reported it. */
export async function readChecks(api: RepoApi, ref: string, apps?: Map<string, number>): Promise<Check[]> {
  const params = { ...api.repo, ref, per_page: PAGE_SIZE };
  const statuses = await api.client.paginate('GET /repos/{owner}/{repo}/commits/{ref}/statuses', params);
  const runs = (
    await api.client.paginate('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', {
      ...params,
      filter: 'latest',
    })
  ).filter(({ name, app }) => !apps?.has(name) || apps.get(name) === app?.id);

  // Statuses come newest first.
  const latest = new Map<string, Check>();
  for (const { context: name, state, target_url, description, creator } of statuses) {
    if (latest.has(name) || (apps?.has(name) && apps.get(name) !== (await appBehind(api, creator?.login))))
      continue;
    latest.set(name, {
      name,
      state: stateOf(state),
      url: target_url ?? undefined,
      summary: description ?? undefined,
    });
  }
  return [
    ...latest.values(),
    ...runs.map((run) => ({
      name: run.name,
      state: stateOf(run.conclusion ?? 'pending'),
      url: run.html_url ?? undefined,
      summary: [run.output.title, run.output.summary].filter(Boolean).join('\n'),
      superseded: runs.some(({ id, name }) => name === run.name && id > run.id),
      job: run.app?.slug === 'github-actions' ? Number(run.id) : undefined,
    })),
  ];
}
