const MARKERS =
  /\[(?:(?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]|\*{3}NO_CI\*{3}|^skip-checks: *true/gim;

/** Whether a commit message tells CI not to run. */
export const skipsCi = (message: string): boolean => message.search(MARKERS) >= 0;

/** Keeps each marker readable, in a form that no CI obeys. */
export const withoutSkipCi = (message: string): string =>
  message.replace(MARKERS, (marker) => `(${marker.match(/[a-z]+/gi)?.join('.')})`);
