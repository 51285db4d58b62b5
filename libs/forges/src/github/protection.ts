import type { Endpoints } from '@octokit/types';
import { expecting } from '../fault';
import type { Rules } from '../forge';
import type { Client } from '../http/client';
import { PAGE_SIZE } from './throttling';

export type Repo = { owner: string; repo: string };

type Classic = Endpoints['GET /repos/{owner}/{repo}/branches/{branch}/protection']['response']['data'];

export interface Protection {
  /** The rules of the rulesets that apply to the branch. */
  rules: Endpoints['GET /repos/{owner}/{repo}/rules/branches/{branch}']['response']['data'];
  /** The part of the classic protection that anyone may read. */
  summary?: Classic;
  classic?: Classic;
  /** Whether the branch has a classic protection that landq may not read. */
  hidden: boolean;
}

/** Reads a branch's classic protection and its rulesets, all of which apply together. */
export async function readProtection(client: Client, repo: Repo, branch: string): Promise<Protection> {
  const rules = await client
    .paginate('GET /repos/{owner}/{repo}/rules/branches/{branch}', { ...repo, branch, per_page: PAGE_SIZE })
    // Older servers have no rulesets, and a free private repository may not use them.
    .catch(expecting(403, 404));
  const summary = (
    await client
      .request('GET /repos/{owner}/{repo}/branches/{branch}', { ...repo, branch })
      .catch(expecting(404))
  )?.data.protection;
  // GitHub shows the full classic protection only to admins.
  const classic = summary?.enabled
    ? await client
        .request('GET /repos/{owner}/{repo}/branches/{branch}/protection', { ...repo, branch })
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
  const classicReviews = classic?.required_pull_request_reviews;
  return {
    approvals: Math.max(
      classicReviews?.required_approving_review_count ?? 0,
      ...reviews.map((rule) => rule.required_approving_review_count),
    ),
    checks: [...(summary?.required_status_checks?.contexts ?? []), ...checks.map(({ context }) => context)],
    forgeJudges:
      hidden ||
      Boolean(classicReviews?.require_code_owner_reviews || classicReviews?.require_last_push_approval) ||
      reviews.some((rule) => rule.require_code_owner_review || rule.require_last_push_approval),
  };
}
