import { expecting } from '../fault';
import type { Scratch } from '../forge';
import type { RepoApi } from '../http/repo-api';

export const scratchOn = (api: RepoApi): Scratch => ({
  async addLabel(pull, name) {
    const { id } = await api.call<{ id: number }>('POST', '/labels', { name, color: '#cccccc' });
    await api.call('POST', `/issues/${pull}/labels`, { labels: [id] });
    return () => api.call('DELETE', `/labels/${id}`);
  },

  async requireCheck(name, check) {
    const { login } = await api.call<{ login: string }>('GET', '//user');
    const protection = await api
      .call<object>('POST', '/branch_protections', {
        rule_name: name,
        enable_status_check: true,
        status_check_contexts: [check],
        block_on_outdated_branch: true,
        enable_push: true,
        enable_push_whitelist: true,
        push_whitelist_usernames: [login],
      })
      .catch(expecting(403));
    return protection && (() => api.call('DELETE', '/branch_protections/{name}', { name }));
  },

  passCheck: (sha, context) => api.call('POST', `/statuses/${sha}`, { context, state: 'success' }),
});
