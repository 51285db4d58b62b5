// A real OpenID provider on loopback. Usage: node oidc.mjs CALLBACK ACCOUNTS_FILE [id-token]
// The file maps each account to its groups, and is read again for every answer.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

const [callback, accountsFile, groupsIn] = process.argv.slice(2);
const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [
    {
      client_id: 'landq',
      client_secret: 'a secret: 100%',
      redirect_uris: [callback],
      grant_types: ['authorization_code', 'refresh_token'],
    },
  ],
  claims: { profile: ['preferred_username'], email: ['email'], groups: ['groups'] },
  conformIdTokenClaims: groupsIn !== 'id-token',
  issueRefreshToken: () => true,
  rotateRefreshToken: true,
  // The built-in pages load a font from the internet.
  features: { devInteractions: { enabled: false } },
  renderError: (context, { error_description: description }) => (context.body = description),
  findAccount(_, accountId) {
    const groups = JSON.parse(readFileSync(accountsFile, 'utf8'))[accountId];
    const claims = (use) => ({
      sub: accountId,
      preferred_username: accountId,
      ...(groups.length > 0 && (groupsIn !== 'id-token' || use === 'id_token') && { groups }),
    });
    return groups && { accountId, claims };
  },
});

async function interact(request, response) {
  const accountId = new URL(request.url, issuer).searchParams.get('name');
  if (!accountId)
    return response
      .setHeader('content-type', 'text/html')
      .end('<form><input name="name" aria-label="Account"><button>Go</button></form>');
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: 'landq' });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

const serve = provider.callback();
server.on('request', (request, response) =>
  (request.url.startsWith('/interaction/') ? interact : serve)(request, response),
);
process.send(issuer);
process.on('disconnect', () => process.exit());
