import type { Endpoints } from '@octokit/types';
import { expecting } from '../fault';
import type { Rules } from '../forge';
import type { Client } from '../http/client';
import { PAGE_SIZE } from './manners';

export type Repo = { owner: string; repo: string };

type Classic = Endpoints['GET /repos/{owner}/{repo}/branches/{branch}/protection']['response']['data'];

export interface Protection {
  /** Those of the rulesets. */
  rules: Endpoints['GET /repos/{owner}/{repo}/rules/branches/{branch}']['response']['data'];
  /** The part of the classic protection that anyone may read. */
  summary?: Classic;
  classic?: Classic;
  /** There is a classic protection that landq may not read. */
  hidden: boolean;
}

/** A branch is guarded by its classic protection and by any number of rulesets, all at once. */
export async function readProtection(client: Client, at: Repo, branch: string): Promise<Protection> {
  const rules = await client
    .paginate('GET /repos/{owner}/{repo}/rules/branches/{branch}', { ...at, branch, per_page: PAGE_SIZE })
    // Older servers have no rulesets, and a free private repository may not use them.
    .catch(expecting(403, 404));
  const summary = (
    await client
      .request('GET /repos/{owner}/{repo}/branches/{branch}', { ...at, branch })
      .catch(expecting(404))
  )?.data.protection;
  // The whole of a classic protection is only shown to admins.
  const classic = summary?.enabled
    ? await client
        .request('GET /repos/{owner}/{repo}/branches/{branch}/protection', { ...at, branch })
        .catch(expecting(403, 404))
    : undefined;
  return {
    rules: rules ?? [],
    summary,
    classic: classic?.data,
    hidden: Boolean(summary?.enabled) && !classic,
  };
}

export function rulesOf({ rules, summary, classic, hidden }: Protection): Rules {
  const reviews = rules.flatMap((rule) => (rule.type === 'pull_request' ? (rule.parameters ?? []) : []));
  const checks = rules.flatMap((rule) =>
    rule.type === 'required_status_checks' ? (rule.parameters?.required_status_checks ?? []) : [],
  );
  const old = classic?.required_pull_request_reviews;
  return {
    approvals: Math.max(
      old?.required_approving_review_count ?? 0,
      ...reviews.map((rule) => rule.required_approving_review_count),
    ),
    checks: [...(summary?.required_status_checks?.contexts ?? []), ...checks.map(({ context }) => context)],
    forgeJudges:
      hidden ||
      Boolean(old?.require_code_owner_reviews || old?.require_last_push_approval) ||
      reviews.some((rule) => rule.require_code_owner_review || rule.require_last_push_approval),
  };
}
