import * as oauth from 'openid-client';

/**
 * Sends the secret in the Basic header, which is the standard's default, unless the provider takes it only in the body.
 * The library would also escape "-", "_" and ".", which Google does not unescape.
 */
export const clientAuthWith =
  (secret: string): oauth.ClientAuth =>
  (server, client, body, headers) => {
    if (server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') === false)
      return oauth.ClientSecretPost(secret)(server, client, body, headers);
    headers.set(
      'authorization',
      `Basic ${btoa([client.client_id, secret].map(encodeURIComponent).join(':'))}`,
    );
  };

const errorIn = async (response: Response): Promise<string | undefined> =>
  (
    (await response
      .clone()
      .json()
      .catch(() => undefined)) as { error?: string } | undefined
  )?.error;

/** A provider that unescapes nothing refuses a secret with a character such as "+". In the body it takes any. */
export const withSecretInBodyIfRefused: oauth.CustomFetch = async (url, options) => {
  const response = await fetch(url, options as RequestInit);
  const { authorization = '', ...headers } = options.headers;
  const sent = authorization.startsWith('Basic ') ? atob(authorization.slice('Basic '.length)) : '';
  if (!sent.includes('%') || (await errorIn(response)) !== 'invalid_client') return response;
  const [id = '', secret = ''] = sent.split(':').map(decodeURIComponent);
  const body = new URLSearchParams(options.body as URLSearchParams);
  body.set('client_id', id);
  body.set('client_secret', secret);
  return fetch(url, { ...options, headers, body } as RequestInit);
};

/** GitHub answers a refused grant with the status 200, where the standard has 400. */
export const withStandardErrors: oauth.CustomFetch = async (url, options) => {
  const response = await fetch(url, options as RequestInit);
  return response.ok && (await errorIn(response))
    ? Response.json(await response.json(), { status: 400 })
    : response;
};
