import type { ForgeConfig } from '@landq/config';
import {
  commentOf,
  isoSeconds,
  isTrustedBot,
  pullOf,
  type RawComment,
  type RawIssue,
  type RawPull,
  reviewTextsOf,
  statusBody,
} from './api-shapes';
import { expecting } from './fault';
import type { Comment, NewPull, Pull, Status } from './forge';
import type { RepoApi } from './http/repo-api';

/** The calls that GitHub and Gitea take in the same way. */
export abstract class CommonCalls {
  constructor(
    protected readonly config: ForgeConfig,
    protected readonly api: RepoApi,
  ) {}

  async mayWrite(user: string): Promise<boolean> {
    if (isTrustedBot(this.config, user)) return true;
    const reply = await this.api
      .call<{ permission: string }>('GET', '/collaborators/{user}/permission', { user })
      .catch(expecting(404));
    return ['owner', 'admin', 'write'].includes(reply?.permission ?? '');
  }

  async pull(number: number): Promise<Pull | undefined> {
    const raw = await this.api.call<RawPull>('GET', `/pulls/${number}`).catch(expecting(404));
    // A 404 may also mean that the token can no longer see the repository. This call throws in that case, so
    // that the pull request is not taken to be gone.
    if (!raw) await this.api.call('GET', '/pulls', { [this.api.pageSizeParam]: 1 });
    return raw && pullOf(raw);
  }

  async isProtected(branch: string): Promise<boolean> {
    const raw = await this.api
      .call<{ protected: boolean }>('GET', '/branches/{branch}', { branch })
      .catch(expecting(404));
    return Boolean(raw?.protected);
  }

  async reviewTexts(pull: number): Promise<Comment[]> {
    return reviewTextsOf(pull, await this.api.list(`/pulls/${pull}/reviews`));
  }

  async openPull(pull: NewPull): Promise<number> {
    return (await this.api.call<RawPull>('POST', '/pulls', { ...pull })).number;
  }

  async retarget(pull: number, base: string): Promise<void> {
    await this.api.call('PATCH', `/pulls/${pull}`, { base });
  }

  async close(pull: number): Promise<void> {
    await this.api.call('PATCH', `/pulls/${pull}`, { state: 'closed' });
  }

  async closeIssue(issue: number): Promise<void> {
    const raw = await this.api.call<RawIssue>('GET', `/issues/${issue}`).catch(expecting(404, 410));
    if (raw?.state === 'open' && !raw.pull_request)
      await this.api.call('PATCH', `/issues/${issue}`, { state: 'closed' });
  }

  async commentsSince(time: number): Promise<Comment[]> {
    return (await this.api.list<RawComment>('/issues/comments', { since: isoSeconds(time) })).map(commentOf);
  }

  async addComment(pull: number, body: string): Promise<number> {
    return Number((await this.api.call<RawComment>('POST', `/issues/${pull}/comments`, { body })).id);
  }

  async editComment(id: number, body: string): Promise<void> {
    await this.api.call('PATCH', `/issues/comments/${id}`, { body });
  }

  async setStatus(sha: string, status: Status): Promise<void> {
    await this.api.call('POST', `/statuses/${sha}`, statusBody(status));
  }
}
