import { parseConfig, type QueueConfig } from '@landq/config';
import { messageOf, UserError } from '@landq/faults';
import { gitUsesToken } from '@landq/forges';
import { isMap, parseDocument } from 'yaml';
import { placeOf } from '../init/forge';

/** A repository on GitHub. */
export interface Home {
  url: string;
  repo: string;
}

export interface AppSettings {
  id: string;
  privateKeyFile: string;
  webhookSecretFile?: string;
}

export function homeOf(name: string, { forge, repo: remote }: QueueConfig): Home {
  if (forge?.type === 'github') return { url: forge.url, repo: forge.repo };
  const home = forge ? undefined : placeOf(remote);
  if (!home)
    throw new UserError(
      'usage',
      `The queue ${name} is not on GitHub. Set its "repo" to the repository's address there.`,
    );
  return home;
}

/** Returns the config's text with the App in one queue. Comments and all other keys stay as they are. */
export function withApp(
  text: string,
  file: string,
  queue: string,
  { url, repo }: Home,
  app: AppSettings,
): string {
  const document = parseDocument(text, { schema: 'failsafe', merge: true });
  const present = parseConfig(text, file).queues[queue];
  const written = (document.toJS() as { queues: Record<string, { forge?: Record<string, unknown> }> }).queues[
    queue
  ]?.forge;
  const at = (...keys: string[]): string[] => ['queues', queue, ...keys];
  const { id, privateKeyFile, webhookSecretFile } = app;
  try {
    // A section that comes from an anchor is copied, since other queues may share it.
    if (!isMap(document.getIn(at('forge')))) document.setIn(at('forge'), document.createNode({ ...written }));
    const values = {
      type: 'github',
      url: url === 'https://github.com' ? undefined : url,
      repo,
      tokenEnv: undefined,
      app: document.createNode({ id, privateKeyFile }),
      ...(webhookSecretFile && { webhookSecretEnv: undefined, webhookSecretFile }),
      moveBranches: written?.moveBranches ?? 'true',
    };
    for (const [key, value] of Object.entries(values))
      if (value === undefined) document.deleteIn(at('forge', key));
      else document.setIn(at('forge', key), value);
    // Only over HTTP does git push as the App.
    if (!gitUsesToken(present?.repo ?? '')) document.setIn(at('repo'), `${url}/${repo}.git`);

    const edited = document.toString({ lineWidth: 0, flowCollectionPadding: true });
    parseConfig(edited, file);
    return text.includes('\r\n') ? edited.replace(/\r?\n/g, '\r\n') : edited;
  } catch (error) {
    throw new UserError(
      'bad-config',
      `The App cannot be written into ${file}. Give the queue ${queue} a "forge" of its own, with nothing inherited. (${messageOf(error)})`,
    );
  }
}
