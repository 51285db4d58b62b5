import { AccessClient, signInLink } from '@landq/client';
import { type NewToken, Role, type TokenView } from '@landq/contracts';
import { type Command, Option } from 'commander';
import { type ClientOptions, connect, serverCommand, wholeNumber, withExample } from '../connect';
import { print, tableWithHeaders } from '../terminal';

const day = (iso: string | null): string => iso?.slice(0, 10) ?? 'never';

const row = ({ name, role, queues, createdBy, createdAt, expiresAt, lastUsedAt }: TokenView): string[] => [
  name,
  queues ? `${role} in ${queues.join(', ')}` : role,
  `${day(createdAt)} by ${createdBy}`,
  day(expiresAt),
  day(lastUsedAt),
];

const accessFrom = (options: ClientOptions): AccessClient => new AccessClient(connect(options));

export function addToken(program: Command): void {
  serverCommand(
    program.command('dashboard'),
    'print a link that signs a browser in as you, once',
    'landq dashboard',
  ).action(async (options: ClientOptions) => {
    const access = accessFrom(options);
    const { url: home, token } = access.connection;
    // A login cannot make sign-in links. Its owner signs in to the dashboard as they did for the login.
    const code = token.startsWith('lqs_') ? undefined : await access.signInCode();
    const link = { url: code ? signInLink(home, code) : home, expiresAt: code?.expiresAt ?? null };
    print(options, link, ({ url }) => url);
  });

  const token = withExample(
    program.command('token'),
    'landq token create payments --role submit',
    'landq token revoke payments',
  ).description('make, list and revoke tokens');

  serverCommand(token.command('list', { isDefault: true }), 'list the tokens', 'landq token list').action(
    async (options: ClientOptions) => {
      print(options, await accessFrom(options).tokens(), ({ items }) =>
        tableWithHeaders(
          ['NAME', 'ROLE', 'MADE', 'EXPIRES', 'LAST USED'],
          items.map(row),
          "No tokens but landq's own.",
        ),
      );
    },
  );

  serverCommand(
    token.command('create <name>'),
    'make a token and print it; the history calls its holder by this name',
    'landq token create payments --role submit',
    'landq token create jenkins --role ci --days 90',
  )
    .addOption(new Option('--role <role>', 'what it may do').choices(Role.options).makeOptionMandatory())
    .option('--queues <names>', 'the queues that it is for, with commas between; default: all', (names) =>
      names.split(',').map((name) => name.trim()),
    )
    .option('--days <n>', 'how long it lasts; default: until it is revoked', wholeNumber)
    .action(async (name: string, options: ClientOptions & NewToken) => {
      const { role, queues, days } = options;
      const issued = await accessFrom(options).createToken({ name, role, queues, days });
      // Only the token goes to stdout, so that a script can capture it.
      if (!options.json) console.error(`Made the ${issued.role} token ${name}. It is shown only this once.`);
      print(options, issued, () => issued.token);
    });

  serverCommand(
    token.command('revoke <name>'),
    'end a token, and every session that came from it',
    'landq token revoke payments',
  ).action(async (name: string, options: ClientOptions) => {
    print(options, await accessFrom(options).revokeToken(name), () => `Revoked ${name}.`);
  });
}
