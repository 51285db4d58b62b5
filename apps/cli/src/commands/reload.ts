import { reloadConfig } from '@landq/client';
import type { ReloadView } from '@landq/contracts';
import type { Command } from 'commander';
import { connect, REASON_OPTION, serverCommand, type WithReason } from '../connect';
import { confirm, EXIT, print, sanitize } from '../terminal';

type Options = WithReason & { config?: string; dryRun?: boolean; yes?: boolean };

function describe({ details, voids, version }: ReloadView): string {
  if (details.length === 0) return `Nothing differs from version ${version}, which is in force.`;
  return sanitize(
    [
      `It changes ${details.join(', ')}.`,
      ...(voids.length > 0 ? voids : ['It voids no build and no request.']),
    ].join('\n'),
  );
}

async function reload(options: Options): Promise<void> {
  const connection = connect(options);
  const text =
    options.config === undefined ? undefined : (await import('../config-file')).readChecked(options.config);
  const preview = await reloadConfig(connection, { text, dryRun: true });
  if (options.dryRun || preview.changes.length === 0) return print(options, preview, describe);

  (options.json ? console.error : console.log)(describe(preview));
  if (preview.voids.length > 0 && process.stdin.isTTY && !options.yes && !(await confirm('Go on?'))) {
    process.exitCode = EXIT.unsuccessful;
    return print(options, preview, () => 'Nothing was changed.');
  }
  const done = await reloadConfig(connection, { text, digest: preview.digest, reason: options.reason });
  print(options, done, ({ version }) => `Version ${version} of the config is in force.`);
}

export function addReload(program: Command): void {
  serverCommand(
    program.command('reload'),
    'check the config, and put it in force on every worker',
    'landq reload --dry-run',
    'landq reload --reason "more slots for the release"',
  )
    .option(
      '--config <file>',
      "send this file, which needs landq's own token; default: the gateway reads its own again",
    )
    .option('--dry-run', 'only say what would change, and what that would void')
    .option('-y, --yes', 'do not ask at a terminal before voiding work')
    .option(...REASON_OPTION)
    .action(reload);
}
