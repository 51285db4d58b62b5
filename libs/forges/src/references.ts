import type { ForgeConfig } from '@landq/config';

type Home = Pick<ForgeConfig, 'url' | 'repo'>;

const CODE_BLOCKS_AND_HTML_COMMENTS =
  /^ {0,3}(`{3,}|~{3,})[^]*?(?:^ {0,3}\1|(?![^]))|<!--[^]*?(?:-->|(?![^]))/gm;
const CLOSING =
  /\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[^\S\n]+((?:[\w.-]+\/[\w.-]+)?[#!]\d+|GH-\d+|https?:\/\/\S+)/gi;
const DEPENDS_ON = /^[^\S\n]{0,3}depends[- ]on:(.*)$/gim;

/** Removes the parts of a comment or description that are not addressed to anyone, such as a template's hints. */
export const proseOf = (markdown: string): string => markdown.replace(CODE_BLOCKS_AND_HTML_COMMENTS, '');

/** The number in `#12`, `owner/name#12` or an address, if that is an issue or pull request of this repository. */
function numberIn({ url, repo }: Home, reference: string): number | undefined {
  const [, home, number] =
    /^(.*?)(?:[#!]|GH-|\/(?:issues|pulls?)\/)(\d{1,9})(?:[/#?].*|\W*)$/i.exec(reference) ?? [];
  const isOurs = ['', repo, `${url}/${repo}`].some((own) => own.toLowerCase() === home?.toLowerCase());
  return isOurs ? Number(number) : undefined;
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

/** Reads the `Depends-On:` lines. `foreign` has the entries that are not pull requests of this repository. */
export function dependenciesIn(home: Home, description: string): { pulls: number[]; foreign: string[] } {
  const entries = [...proseOf(description).matchAll(DEPENDS_ON)]
    .flatMap(([, list = '']) => list.split(/[\s,;]+/))
    .filter((entry) => /[\d/]/.test(entry) && !/^n\/a$/i.test(entry));
  return {
    pulls: [...new Set(entries.flatMap((entry) => numberIn(home, entry) ?? []))],
    foreign: entries.filter((entry) => numberIn(home, entry) === undefined),
  };
}
