import type { Moment, Pull } from '../forge';

/** An entry of a pull request's timeline. Comments are entries too, and all share one sequence of IDs. */
export interface RawEvent {
  id: number;
  type: string;
  body: string;
  old_ref: string;
  review_id: number;
  label: { id: number; name: string } | null;
  user: { login: string } | null;
  created_at: string;
}

export interface Push {
  id: number;
  by: string;
  head?: string;
  /** The head that a force push replaced. */
  replaced?: string;
}

/** The pushes to a pull request, oldest first. The first stands for the commits that it was opened with. */
export const pushesIn = (events: RawEvent[]): Push[] =>
  events
    .filter(({ type }) => type === 'pull_push')
    .map(({ id, user, body }) => {
      const { is_force_push, commit_ids } = JSON.parse(body) as {
        is_force_push: boolean;
        commit_ids: string[] | null;
      };
      const replaced = is_force_push ? commit_ids?.[0] : undefined;
      return { id, by: user?.login ?? '', head: commit_ids?.at(-1), replaced };
    });

/** Gitea records a push a moment after it, so a head that is in no record yet counts as new. */
export function wasPushedAfter(events: RawEvent[], { sha }: Pull, { kind, id }: Moment): boolean {
  const last = pushesIn(events).at(-1);
  const entry =
    kind === 'review' ? events.find((event) => event.type === 'review' && event.review_id === id)?.id : id;
  return last?.head !== sha || entry === undefined || last.id > entry;
}
