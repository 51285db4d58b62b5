export const EXIT = {
  /** The command ran, but the outcome was bad: a request did not land, or an agent's turn failed. */
  unsuccessful: 1,
  /** The command line, the config or the token was wrong. */
  userError: 2,
  /** landq could not be reached, or it failed. */
  fault: 3,
} as const;
