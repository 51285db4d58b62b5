const MARKERS =
  /\[(?:(?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]|\*{3}NO_CI\*{3}|^skip-checks: *true/gim;

/** Whether a commit message tells CI not to run. */
export const skipsCi = (message: string): boolean => message.search(MARKERS) >= 0;

/** Rewrites each marker so that people can still read it but CI ignores it: `[skip ci]` becomes `(skip.ci)`. */
export const withoutSkipCi = (message: string): string =>
  message.replace(MARKERS, (marker) => `(${marker.match(/[a-z]+/gi)?.join('.')})`);
