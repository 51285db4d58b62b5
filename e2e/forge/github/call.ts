export interface Call {
  params: Record<string, string>;
  query: Record<string, string>;
  body: Record<string, string>;
  /** The account that the token belongs to. */
  login: string;
  origin: string;
}

/** `items` are paged, and put under `key` where GitHub wraps them. */
export type Reply = { status?: number; location?: string } & (
  { json?: unknown } | { items: unknown[]; key?: string }
);

export type Routes = Record<string, (call: Call) => Reply | Promise<Reply>>;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function found<Item>(item: Item | undefined): Item {
  if (item === undefined) throw new Refusal(404, 'Not Found');
  return item;
}

export const REPO = '/repos/{owner}/{repo}';
export const user = (login: string): object => ({ login });
