import { type Call, found, Refusal, REPO, type Routes, user } from './call';
import { FIRST_ISSUE, type GitHubState, now, type PullState } from './state';

export function routesOver(state: GitHubState): Routes {
  const pullIn = ({ params }: Call): PullState =>
    found(state.pulls[Number(params.pull_number ?? params.issue_number) - 1]);
  const labelsOf = (pull: PullState): object[] => pull.labels.map((name) => ({ name }));
  const pullJson = (pull: PullState, { origin }: Call): object => ({
    number: pull.number,
    html_url: `${origin}/acme/shop/pull/${pull.number}`,
    title: pull.title,
    body: pull.body ?? null,
    updated_at: pull.updatedAt,
    user: user(pull.author),
    state: pull.state === 'open' ? 'open' : 'closed',
    merged_at: pull.state === 'merged' ? pull.updatedAt : null,
    draft: pull.draft,
    labels: labelsOf(pull),
    head: {
      ref: pull.branch,
      sha: pull.sha,
      repo: {
        id: pull.fork ? 2 : 1,
        full_name: pull.fork ? 'mallory/shop' : 'acme/shop',
        pushed_at: pull.pushedAt,
      },
    },
    base: { ref: pull.base, repo: { id: 1, pushed_at: state.pushedAt } },
  });
  const issueIn = ({ params }: Call): { state: string } =>
    found(state.issues[Number(params.issue_number) - FIRST_ISSUE]);
  const commentJson = (comment: GitHubState['comments'][number], { origin }: Call): object => ({
    id: comment.id,
    html_url: `${origin}/acme/shop/pull/${comment.pull}#issuecomment-${comment.id}`,
    user: user(comment.by),
    body: comment.body,
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
  });
  const open = (): PullState[] => state.pulls.filter((pull) => pull.state === 'open');

  return {
    'GET /user': ({ login }) => ({ json: user(login) }),
    [`GET ${REPO}`]: ({ login }) => ({
      json: { full_name: 'acme/shop', permissions: { push: state.roles[login] !== 'read' } },
    }),
    [`POST ${REPO}/pulls`]: async (call) => {
      const { head = '', base, title, body } = call.body;
      if (open().some((pull) => pull.branch === head && pull.base === base))
        throw new Refusal(422, 'Validation Failed');
      return { status: 201, json: pullJson(await state.open(head, { base, title, body }, call.login), call) };
    },
    [`GET ${REPO}/pulls/{pull_number}/comments`]: () => ({ items: [] }),
    // Public reports: a private App is hidden from every other App.
    'GET /apps/{app_slug}': ({ params }) => {
      const { id, isPrivate } = found(state.apps[String(params.app_slug)]);
      if (isPrivate) throw new Refusal(403, 'Resource not accessible by integration');
      return { json: { id } };
    },
    [`GET ${REPO}/git/commits/{commit_sha}`]: () => ({
      json: { verification: { verified: state.trustsSignatures } },
    }),
    [`DELETE ${REPO}/git/refs/{ref}`]: () => {
      throw new Refusal(422, 'Reference does not exist');
    },
    [`GET ${REPO}/hooks`]: () => ({
      items: state.hooks.map(({ url, events }) => ({
        active: true,
        events,
        config: { url, content_type: 'json' },
      })),
    }),

    [`GET ${REPO}/pulls`]: (call) => ({
      items: open()
        .filter(({ base }) => base === (call.query.base ?? base))
        .sort((a, b) => (call.query.sort === 'updated' ? b.updatedAt.localeCompare(a.updatedAt) : 0))
        .map((pull) => pullJson(pull, call)),
    }),
    [`GET ${REPO}/pulls/{pull_number}`]: (call) => ({ json: pullJson(pullIn(call), call) }),
    [`PATCH ${REPO}/pulls/{pull_number}`]: async (call) => {
      const pull = pullIn(call);
      const { base } = call.body;
      // GitHub refuses a base that has all of the commits, and any new base for part of a native stack.
      if (base && (pull.state !== 'open' || pull.inNativeStack || (await state.contains(base, pull.sha))))
        throw new Refusal(422, 'Validation Failed');
      if (base && base !== pull.base) state.rewrite(pull, { base: pull.base });
      pull.base = base ?? pull.base;
      if (call.body.state === 'closed' && pull.state === 'open') pull.state = 'closed';
      return { json: pullJson(pull, call) };
    },
    [`GET ${REPO}/pulls/{pull_number}/reviews`]: (call) => ({
      items: pullIn(call).reviews.map(({ id, by, state, body, at }) => ({
        id,
        user: user(by),
        state,
        body,
        submitted_at: at,
      })),
    }),
    [`GET ${REPO}/pulls/{pull_number}/commits`]: (call) => {
      const { sha, author, isUnattributed, unmet } = pullIn(call);
      const verification = { verified: !unmet?.includes('required_signatures') };
      return { items: [{ sha, author: isUnattributed ? null : user(author), commit: { verification } }] };
    },

    // Doc: "List repository issues". Every pull request is an issue too, with the key `pull_request`.
    [`GET ${REPO}/issues`]: ({ query }) => ({
      items: (query.state === 'all' ? state.pulls : open())
        .filter(({ updatedAt }) => updatedAt >= (query.since ?? ''))
        .filter(({ labels }) => query.labels === undefined || labels.includes(query.labels))
        .map((pull) => ({
          number: pull.number,
          state: open().includes(pull) ? 'open' : 'closed',
          labels: pull.labels,
          updated_at: pull.updatedAt,
          pull_request: {},
        })),
    }),
    [`GET ${REPO}/issues/{issue_number}`]: (call) => ({
      json: state.pulls[Number(call.params.issue_number) - 1] ? { pull_request: {} } : issueIn(call),
    }),
    [`PATCH ${REPO}/issues/{issue_number}`]: (call) => ({ json: Object.assign(issueIn(call), call.body) }),
    // Doc: "Issue event types". An event does not say what the base or the head was before.
    [`GET ${REPO}/issues/{issue_number}/events`]: (call) => ({
      items: [
        ...pullIn(call).labellings.map(({ id, name, by, at }) => ({
          id,
          event: 'labeled',
          label: { name },
          actor: user(by),
          created_at: at,
        })),
        ...(pullIn(call).rewrites ?? []).map(({ base }) => ({
          event: base ? 'base_ref_changed' : 'head_ref_force_pushed',
        })),
      ],
    }),
    [`POST ${REPO}/labels`]: ({ body }) => {
      state.labels.add(String(body.name));
      return { status: 201, json: { name: body.name } };
    },
    [`DELETE ${REPO}/labels/{name}`]: ({ params }) => {
      state.labels.delete(String(params.name));
      return { status: 204 };
    },
    [`POST ${REPO}/issues/{issue_number}/labels`]: (call) => {
      const pull = Object.assign(pullIn(call), { updatedAt: now() });
      for (const name of (call.body as unknown as { labels: string[] }).labels) {
        pull.labels.push(name);
        pull.labellings.push({ id: state.nextId(), name, by: call.login, at: now() });
      }
      return { json: labelsOf(pull) };
    },
    [`DELETE ${REPO}/issues/{issue_number}/labels/{name}`]: (call) => {
      const pull = pullIn(call);
      const name = found(pull.labels.find((label) => label === call.params.name));
      pull.labels = pull.labels.filter((label) => label !== name);
      return { json: labelsOf(pull) };
    },

    [`GET ${REPO}/issues/comments`]: (call) => ({
      items: state.comments
        .filter(({ updatedAt }) => updatedAt >= String(call.query.since))
        .map((comment) => commentJson(comment, call)),
    }),
    [`GET ${REPO}/issues/{issue_number}/comments`]: (call) => ({
      items: state.comments
        .filter(({ pull }) => pull === pullIn(call).number)
        .map((comment) => commentJson(comment, call)),
    }),
    [`POST ${REPO}/issues/{issue_number}/comments`]: (call) => {
      const comment = {
        id: state.nextId(),
        pull: pullIn(call).number,
        by: call.login,
        body: String(call.body.body),
        createdAt: now(),
        updatedAt: now(),
      };
      state.comments.push(comment);
      pullIn(call).updatedAt = now();
      return { status: 201, json: commentJson(comment, call) };
    },
    [`PATCH ${REPO}/issues/comments/{comment_id}`]: (call) => {
      const comment = found(state.comments.find(({ id }) => id === Number(call.params.comment_id)));
      return { json: commentJson(Object.assign(comment, { body: call.body.body, updatedAt: now() }), call) };
    },

    [`GET ${REPO}/commits/{ref}/statuses`]: ({ params }) => ({
      items: state.statuses
        .filter(({ sha }) => sha === params.ref)
        .map(({ id, context, state: word, description, app }) => {
          const slug = Object.keys(state.apps).find((name) => state.apps[name]?.id === app);
          return { id, context, state: word, description, creator: user(slug ? `${slug}[bot]` : 'bot') };
        })
        .reverse(),
    }),
    [`POST ${REPO}/statuses/{sha}`]: async ({
      params,
      login,
      body: { context = 'default', state: word = '', description },
    }) => {
      // Doc: "Create a commit status". The repository must have the commit.
      await state.repo.onRemote('cat-file', '-e', String(params.sha)).catch(() => {
        throw new Refusal(422, 'No commit found for SHA');
      });
      const app = state.apps[login.replace('[bot]', '')]?.id;
      state.statuses.push({
        id: state.nextId(),
        sha: String(params.sha),
        context,
        state: word,
        description,
        app,
      });
      return { status: 201, json: { context, state: word } };
    },
    [`GET ${REPO}/commits/{ref}/check-runs`]: ({ params, origin }) => ({
      key: 'check_runs',
      items: state.checkRuns
        .filter(({ sha }) => sha === params.ref)
        .map(({ id, name, conclusion, app = 15_368, run, endedAt = now() }) => ({
          id,
          name,
          conclusion,
          status: conclusion ? 'completed' : 'in_progress',
          completed_at: conclusion && endedAt,
          html_url: `${origin}/acme/shop/runs/${id}`,
          check_suite: { id: run ?? app },
          app: { id: app, slug: 'github-actions' },
        })),
    }),
    [`GET ${REPO}/actions/jobs/{job_id}/logs`]: ({ params, origin }) => ({
      status: 302,
      location: `${origin}/logs/${params.job_id}`,
    }),
    [`GET ${REPO}/actions/runs`]: ({ query }) => ({
      key: 'workflow_runs',
      items: state.runs
        .filter(({ branch, sha }) => (query.head_sha ? sha === query.head_sha : branch === query.branch))
        .map(({ id, status, workflow = 1, event = 'push', attempt = 1 }) => ({
          id,
          status,
          event,
          run_attempt: attempt,
          check_suite_id: id,
          workflow_id: workflow,
        })),
    }),
    // Doc: "Re-running workflows and jobs". That a run must have ended first is what cli/cli reports.
    [`POST ${REPO}/actions/runs/{run_id}/rerun-failed-jobs`]: ({ params }) => {
      const run = found(state.runs.find(({ id }) => id === Number(params.run_id)));
      if (run.status !== 'completed') throw new Refusal(403, 'This workflow is already running');
      Object.assign(run, { status: 'queued', attempt: (run.attempt ?? 1) + 1 });
      return { status: 201, json: {} };
    },
    // Doc: "List repository activities". The newest comes first.
    [`GET ${REPO}/activity`]: ({ query }) => ({
      items: (
        state.pulls.find(({ fork, branch }) => fork && `refs/heads/${branch}` === query.ref)?.pushes ?? []
      )
        .map(({ sha, by }) => ({ after: sha, actor: user(by) }))
        .reverse(),
    }),
    [`POST ${REPO}/actions/runs/{run_id}/cancel`]: ({ params }) => {
      found(state.runs.find(({ id }) => id === Number(params.run_id))).cancelAsked = true;
      return { status: 202, json: {} };
    },
  };
}
