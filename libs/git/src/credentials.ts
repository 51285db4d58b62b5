import { unescape } from 'node:querystring';

// A password that was not escaped may hold a slash, so a colon that starts no port number starts a password.
const LOGIN = /(\w:\/\/)(?:[^/\s:@[]*:(?!\d*\/)\S*|[^/\s]*)@/g;
const QUERY = /(\w:\/\/[^\s?#]*)[?#][^\s'"]*/g;

/** A shorter value is too likely to be part of an ordinary word. */
const SHORTEST_SECRET = 6;

/** Removes the login, the query and the fragment from each URL in a text, since each may hold a token. */
export const withoutCredentials = (text: string): string => text.replace(LOGIN, '$1').replace(QUERY, '$1');

/** A new password, or another spelling of the URL's end, does not make it another repository. */
export const canonicalUrl = (url: string): string => withoutCredentials(url).replace(/(\.git)?\/*$/, '');

/** Hides the password and the query's values of `url` anywhere in a text, since a server may quote them. */
export function withoutSecretsOf(url: string, text: string): string {
  const login = /:\/\/(\S*)@/.exec(url)?.[1] ?? '';
  const query = /:\/\/[^?]*\?(.*)/.exec(url)?.[1] ?? '';
  const values = query.split('&').map((pair) => pair.replace(/^[^=]*=/, ''));
  // Over HTTP, a user name with no password is often a token.
  const password = url.startsWith('http') || login.includes(':') ? login.replace(/^[^:]*:(?=.)/, '') : '';
  return [password, ...values]
    .flatMap((secret) => [secret, unescape(secret)])
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .reduce((shown, secret) => shown.replaceAll(secret, '***'), text);
}
