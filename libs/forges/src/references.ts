import type { ForgeConfig } from '@landq/config';

export type Home = Pick<ForgeConfig, 'url' | 'repo'>;

export const addressOf = ({ url, repo }: Home): string => `${url}/${repo}`.toLowerCase();

const CODE_BLOCKS_AND_HTML_COMMENTS =
  /^ {0,3}(`{3,}|~{3,})[^]*?(?:^ {0,3}\1|(?![^]))|<!--[^]*?(?:-->|(?![^]))/gm;
const CLOSING =
  /\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[^\S\n]+((?:[\w.-]+\/[\w.-]+)?[#!]\d+|GH-\d+|https?:\/\/\S+)/gi;
const DEPENDS_ON = /^[^\S\n]{0,3}depends[- ]on:(.*)$/gim;

/** Removes the parts of a comment or description that are not addressed to anyone, such as a template's hints. */
export const proseOf = (markdown: string): string => markdown.replace(CODE_BLOCKS_AND_HTML_COMMENTS, '');

/**
 * The number in `#12`, `owner/name#12` or an address, if that is an issue or pull request of `home`. The reference was
 * written in the repository `from`.
 */
function numberIn(home: Home, reference: string, from = home): number | undefined {
  const [, named, number] =
    /^(.*?)(?:[#!]|GH-|\/(?:issues|pulls?)\/)(\d{1,9})(?:[/#?].*|\W*)$/i.exec(reference) ?? [];
  const meant = !named ? addressOf(from) : named.includes('://') ? named : `${from.url}/${named}`;
  return number && meant.toLowerCase() === addressOf(home) ? Number(number) : undefined;
}

/** The issues of this repository that a description closes, as with `Fixes #3`. */
export function issuesClosedBy(home: Home, description: string): number[] {
  const prose = proseOf(description).replace(/`[^`\n]*`/g, '');
  return [
    ...new Set(
      [...prose.matchAll(CLOSING)].flatMap(([, , reference = '']) => numberIn(home, reference) ?? []),
    ),
  ];
}

/** A commit message that quotes `Fixes #3` would close that issue. `Fixes issue #3` does not. */
export const withoutClosingKeywords = (text: string): string => text.replace(CLOSING, '$1 issue $2');

export interface Reference<Known> {
  home: Known;
  number: number;
}

/** Reads the `Depends-On:` lines of a pull request of `from`. `foreign` has the entries that name no pull request of `known`. */
export function dependenciesIn<Known extends Home>(
  from: Home,
  description: string,
  known: Known[],
): { pulls: Reference<Known>[]; foreign: string[] } {
  const entries = [...proseOf(description).matchAll(DEPENDS_ON)]
    .flatMap(([, list = '']) => list.split(/[\s,;]+/))
    .filter((entry) => /[\d/]/.test(entry) && !/^n\/a$/i.test(entry));
  const pulls: Reference<Known>[] = [];
  const foreign: string[] = [];
  for (const entry of new Set(entries)) {
    const home = known.find((each) => numberIn(each, entry, from) !== undefined);
    if (home) pulls.push({ home, number: Number(numberIn(home, entry, from)) });
    else foreign.push(entry);
  }
  return { pulls, foreign };
}
