import { expecting, type Forge } from '@landq/forges';
import { commentMark } from './text';

/** A crash may have come between making the comment and storing its ID. Anyone can copy the mark, so the author counts too. */
async function findOwn(forge: Forge, queue: string, pull: number): Promise<number | undefined> {
  const marked = (await forge.commentsOn(pull)).filter(({ body }) => body.startsWith(commentMark(queue)));
  const login = marked.length > 0 && (await forge.login());
  return marked.find(({ author }) => author === login)?.id;
}

/** Writes the pull request's one comment, anew if someone has deleted it, and answers its ID. */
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
