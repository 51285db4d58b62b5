import { expecting, type Forge } from '@landq/forges';
import { COMMENT_MARKER } from '../commands/parse';

/** Tells landq's comments apart: the status comment has no topic, and each notice has its own. */
const markOf = (queue: string, topic?: string): string =>
  `${COMMENT_MARKER} ${queue}${topic ? ` ${topic}` : ''} -->`;

/**
 * Finds landq's comment when its ID is not stored, as after a crash just after writing it. Anyone can copy the
 * marker, so the author must match too.
 */
async function findOwn(forge: Forge, mark: string, pull: number): Promise<number | undefined> {
  const marked = (await forge.commentsOn(pull)).filter(({ body }) => body.startsWith(mark));
  const login = marked.length > 0 && (await forge.login());
  return marked.find(({ author }) => author === login)?.id;
}

/** Edits landq's status comment on the pull request, or adds it if there is none, and returns its ID. */
export async function writeStatusComment(
  forge: Forge,
  queue: string,
  pull: number,
  known: number | null,
  text: string,
): Promise<number> {
  const body = `${markOf(queue)}\n\n${text}`;
  const id = known ?? (await findOwn(forge, markOf(queue), pull));
  const edited = id !== undefined && (await forge.editComment(id, body).then(() => true, expecting(404)));
  return edited ? id : forge.addComment(pull, body);
}

/** Adds a new comment, once for each topic. An edit would notify nobody. */
export async function postNotice(
  forge: Forge,
  queue: string,
  pull: number,
  topic: string,
  text: string,
): Promise<void> {
  const mark = markOf(queue, topic);
  try {
    if ((await findOwn(forge, mark, pull)) === undefined) await forge.addComment(pull, `${mark}\n\n${text}`);
  } catch (error) {
    // The pull request is locked or gone, and trying again would not help.
    expecting(403, 404, 410, 422)(error);
  }
}
