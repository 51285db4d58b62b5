import { colours } from '../terminal';

export interface Narrator {
  say(text: string): void;
  heading(text: string): void;
}

/** With --json, the narration goes to stderr, so that stdout holds only the result. */
export function narrator(json?: boolean): Narrator {
  const say = json ? console.error : console.log;
  return { say, heading: (text) => say(`\n${colours.bold(text)}`) };
}
