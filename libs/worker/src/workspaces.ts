import { dirname, join, resolve } from 'node:path';
import { type Config, withoutSecrets } from '@landq/config';
import { loginsFile } from '@landq/contracts';
import { withoutRepositoryVariables } from '@landq/git';
import { sharedFolderIn, type WorkArea, type WorkspaceHost } from '@landq/sandbox';
import { hashOf } from '@landq/storage';
import type { Settings } from './settings';

/** Programs read files such as CLAUDE.md from every folder above their clone, so it lies under no folder of the user's. */
export const agentClonesDir = ({ agentDir, dataDir }: Settings): string =>
  join(sharedFolderIn(agentDir), 'agents', hashOf(resolve(dataDir)).slice(0, 12));

/** The unix socket that a server's URL names, if it names one. */
function socketIn(url: string | undefined): string[] {
  if (url?.startsWith('/')) return [url];
  const params = url && URL.canParse(url) ? new URL(url).searchParams : undefined;
  return [params?.get('socketPath'), params?.get('path')].filter((path) => typeof path === 'string');
}

/** Everything on disk through which a build could act as landq. */
function hiddenFromBuilds(settings: Settings, config: Config): string[] {
  const { dataDir, configFile, mysqlUrl, redisUrl, workDir, agentDir } = settings;
  const agentClones = agentDir === workDir ? [] : [sharedFolderIn(agentDir)];
  const keys = Object.values(config.queues)
    .flatMap(({ sign, forge }) => [
      sign?.format === 'ssh' ? sign.key : undefined,
      forge?.app?.privateKeyFile,
      forge?.webhookSecretFile,
    ])
    .filter((path) => path !== undefined);
  return [
    configFile,
    loginsFile(),
    ...keys,
    ...socketIn(mysqlUrl),
    ...socketIn(redisUrl),
    dataDir,
    ...agentClones,
  ].map((path) => resolve(path));
}

export function workspaceHostFor(area: WorkArea, settings: Settings, config: Config): WorkspaceHost {
  return {
    area,
    hidden: hiddenFromBuilds(settings, config),
    configFolder: dirname(resolve(settings.configFile)),
    userEnv: withoutRepositoryVariables(withoutSecrets(process.env, config)),
  };
}
