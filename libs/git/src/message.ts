import type { Commit } from './history';

const withoutTrailers = ({ message, trailers }: Commit): string => {
  const at = trailers ? message.lastIndexOf(trailers.trimEnd()) : -1;
  return (at > 0 ? message.slice(0, at) : message).trim();
};

/** All the trailers of several commits, and a `Co-authored-by` for each author but the first commit's. */
export function combinedTrailers([first, ...others]: [Commit, ...Commit[]]): string {
  const coAuthors = others
    .filter(({ author }) => author.email !== first.author.email)
    .map(({ author }) => `Co-authored-by: ${author.name} <${author.email}>`);
  // A line that starts with a space continues the trailer above it.
  const written = [first, ...others].flatMap(({ trailers }) => trailers.trimEnd().split(/\n(?!\s)/));
  return [...new Set([...written, ...coAuthors])].filter(Boolean).join('\n');
}

/**
 * Combines the messages of several commits. The first message is followed by the others as a list, and then
 * by all their trailers and co-authors.
 */
export function squashMessage([first, ...others]: [Commit, ...Commit[]]): string {
  if (others.length === 0) return first.message;
  const trailers = combinedTrailers([first, ...others]);
  return [withoutTrailers(first), ...others.map((commit) => `* ${withoutTrailers(commit)}`), trailers]
    .filter(Boolean)
    .join('\n\n');
}
