import { expecting, type Forge } from '@landq/forges';
import { commentMark } from './text';

/**
 * Finds landq's comment when its ID is not stored, as after a crash just after writing it. Anyone can copy the
 * marker, so the author must match too.
 */
async function findOwn(forge: Forge, queue: string, pull: number): Promise<number | undefined> {
  const marked = (await forge.commentsOn(pull)).filter(({ body }) => body.startsWith(commentMark(queue)));
  const login = marked.length > 0 && (await forge.login());
  return marked.find(({ author }) => author === login)?.id;
}

/** Edits landq's one comment on the pull request, or adds it if there is none, and returns its ID. */
export async function writeComment(
  forge: Forge,
  queue: string,
  pull: number,
  known: number | null,
  body: string,
): Promise<number> {
  const id = known ?? (await findOwn(forge, queue, pull));
  const edited = id !== undefined && (await forge.editComment(id, body).then(() => true, expecting(404)));
  return edited ? id : forge.addComment(pull, body);
}
