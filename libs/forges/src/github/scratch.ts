import { expecting } from '../fault';
import type { Scratch } from '../forge';
import type { RepoApi } from '../http/repo-api';
import { readAnswer } from './graphql';

const ADMIN_ROLE = 5;

export const scratchOn = (api: RepoApi): Scratch => ({
  async addLabel(pull, name) {
    await api.call('POST', '/labels', { name, color: 'cccccc' });
    await api.call('POST', `/issues/${pull}/labels`, { labels: [name] });
    return () => api.call('DELETE', '/labels/{name}', { name });
  },

  async requireCheck(branch, context) {
    const parameters = { required_status_checks: [{ context }], strict_required_status_checks_policy: true };
    const ruleset = await api
      .call<{ id: number }>('POST', '/rulesets', {
        name: branch,
        target: 'branch',
        enforcement: 'active',
        conditions: { ref_name: { include: [`refs/heads/${branch}`], exclude: [] } },
        bypass_actors: [{ actor_type: 'RepositoryRole', actor_id: ADMIN_ROLE, bypass_mode: 'always' }],
        rules: [{ type: 'required_status_checks', parameters }],
      })
      .catch(expecting(403, 404));
    return ruleset && (() => api.call('DELETE', `/rulesets/${ruleset.id}`));
  },

  passCheck: (sha, context) => api.call('POST', `/statuses/${sha}`, { context, state: 'success' }),

  mergeStateOf: async ({ number, base }) => (await readAnswer(api, number, base)).mergeStateStatus,
});
