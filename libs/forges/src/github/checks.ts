import type { Endpoints } from '@octokit/types';
import { stateOf } from '../api-shapes';
import { expecting } from '../fault';
import type { Check } from '../forge';
import { PAGE_SIZE, type RepoApi } from '../http/repo-api';
import type { RequiredCheck } from '../rules';

type CheckRun =
  Endpoints['GET /repos/{owner}/{repo}/commits/{ref}/check-runs']['response']['data']['check_runs'][number];
type WorkflowRun =
  Endpoints['GET /repos/{owner}/{repo}/actions/runs']['response']['data']['workflow_runs'][number];

/** Returns nothing if landq may not read them. A server that has Actions turned off answers 404, and has none. */
export async function readWorkflowRuns(
  api: RepoApi,
  filter: { branch: string } | { head_sha: string },
): Promise<WorkflowRun[] | undefined> {
  return api
    .list<WorkflowRun>('/actions/runs', filter)
    .catch((error: unknown) => expecting(404)(error) ?? [])
    .catch(expecting(403));
}

/** A status names only its author's account, which for an App is its slug followed by `[bot]`. */
async function isFromApp(api: RepoApi, app: number, login = ''): Promise<boolean | undefined> {
  const app_slug = /^(.+)\[bot\]$/.exec(login)?.[1];
  if (app_slug === undefined) return false;
  // GitHub does not say which ID a private App has.
  const reply = await api.client.request('GET /apps/{app_slug}', { app_slug }).catch(expecting(403, 404));
  return reply && reply.data?.id === app;
}

async function readStatuses(api: RepoApi, ref: string, apps: Map<string, number>): Promise<Check[]> {
  const params = { ...api.repo, ref, per_page: PAGE_SIZE };
  const statuses = await api.client.paginate('GET /repos/{owner}/{repo}/commits/{ref}/statuses', params);
  // Statuses come newest first.
  const latest = new Map<string, Check>();
  for (const { context: name, state, target_url, description, creator, created_at } of statuses) {
    if (latest.has(name)) continue;
    const app = apps.get(name);
    const counts = app === undefined || (await isFromApp(api, app, creator?.login));
    if (counts === false) continue;
    latest.set(name, {
      name,
      state: stateOf(state),
      url: target_url ?? undefined,
      summary: description ?? undefined,
      endedAt: Date.parse(created_at),
      isUnverified: counts === undefined,
    });
  }
  return [...latest.values()];
}

/**
 * Leaves out each check run that has been repeated. Jobs of two workflows may share a name, and then both count.
 * A repeat that was skipped tested nothing, so it does not replace a failure.
 */
async function withoutRepeated(api: RepoApi, head_sha: string, runs: CheckRun[]): Promise<CheckRun[]> {
  const laterThan = (run: CheckRun): CheckRun[] =>
    runs.filter(
      ({ id, name, conclusion }) =>
        name === run.name &&
        id > run.id &&
        (conclusion !== 'skipped' || stateOf(run.conclusion ?? 'pending') !== 'failed'),
    );
  if (runs.every((run) => laterThan(run).length === 0)) return runs;

  const workflows = (await readWorkflowRuns(api, { head_sha })) ?? [];
  function sourceOf({ id, check_suite: suite }: CheckRun): string {
    const workflow = suite && workflows.find(({ check_suite_id }) => check_suite_id === suite.id);
    if (workflow) return `workflow ${workflow.workflow_id} ${workflow.event}`;
    return suite ? `suite ${suite.id}` : `run ${id}`;
  }
  return runs.filter((run) => !laterThan(run).some((later) => sourceOf(later) === sourceOf(run)));
}

/** A check that one App must report is left out if someone else reported it. */
export async function readChecks(api: RepoApi, ref: string, required: RequiredCheck[]): Promise<Check[]> {
  const apps = new Map(required.flatMap(({ name, app }) => (app ? [[name, app]] : [])));
  const statuses = await readStatuses(api, ref, apps);
  const params = { ...api.repo, ref, per_page: PAGE_SIZE, filter: 'latest' } as const;
  const runs = (
    await api.client.paginate('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', params)
  ).filter(({ name, app }) => !apps.has(name) || apps.get(name) === app?.id);
  return [
    ...statuses,
    ...(await withoutRepeated(api, ref, runs)).map((run) => ({
      name: run.name,
      state: stateOf(run.conclusion ?? 'pending'),
      url: run.html_url ?? undefined,
      summary: [run.output.title, run.output.summary].filter(Boolean).join('\n'),
      suite: run.check_suite ? Number(run.check_suite.id) : undefined,
      endedAt: Date.parse(run.completed_at ?? '') || undefined,
      job: run.app?.slug === 'github-actions' ? Number(run.id) : undefined,
    })),
  ];
}
