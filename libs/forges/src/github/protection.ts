import type { Endpoints } from '@octokit/types';
import { expecting, isRefusal } from '../fault';
import { PAGE_SIZE, type RepoApi } from '../http/repo-api';

type Classic = Endpoints['GET /repos/{owner}/{repo}/branches/{branch}/protection']['response']['data'];

export interface Protection {
  /** The rules of the rulesets that apply to the branch. */
  rules: Endpoints['GET /repos/{owner}/{repo}/rules/branches/{branch}']['response']['data'];
  /** The part of the classic protection that anyone may read. */
  summary?: Classic;
  classic?: Classic;
  /** The kinds of protection that landq may not read. */
  hidden: string[];
}

/** Returns nothing if landq may not read them. */
async function readRulesets(api: RepoApi, branch: string): Promise<Protection['rules'] | undefined> {
  try {
    const params = { ...api.repo, branch, per_page: PAGE_SIZE };
    return await api.client.paginate('GET /repos/{owner}/{repo}/rules/branches/{branch}', params);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // Older servers have no rulesets, and a free private repository may not use them.
    return error.refusal === 404 || /upgrade to github/i.test(error.message) ? [] : undefined;
  }
}

/** Reads a branch's classic protection and its rulesets, all of which apply together. */
export async function readProtection(api: RepoApi, branch: string): Promise<Protection> {
  const rules = await readRulesets(api, branch);
  const summary = (
    await api.client
      .request('GET /repos/{owner}/{repo}/branches/{branch}', { ...api.repo, branch })
      .catch(expecting(404))
  )?.data.protection;
  // GitHub shows the full classic protection only to admins.
  const classic = summary?.enabled
    ? await api.client
        .request('GET /repos/{owner}/{repo}/branches/{branch}/protection', { ...api.repo, branch })
        .catch(expecting(403, 404))
    : undefined;
  return {
    rules: rules ?? [],
    summary,
    classic: classic?.data,
    hidden: [
      ...(rules ? [] : ['rulesets']),
      ...(summary?.enabled && !classic ? ['a classic protection'] : []),
    ],
  };
}

/** `mayBypass` is undefined if the ruleset cannot be read. */
export async function readRuleset(
  api: RepoApi,
  ruleset_id = 0,
): Promise<{ name: string; mayBypass?: boolean }> {
  const reply = await api.client
    .request('GET /repos/{owner}/{repo}/rulesets/{ruleset_id}', { ...api.repo, ruleset_id })
    .catch(expecting(403, 404));
  return {
    name: reply?.data.name ?? String(ruleset_id),
    mayBypass: reply && ['always', 'exempt'].includes(reply.data.current_user_can_bypass ?? ''),
  };
}
