import Anser from 'anser';
import { asPlainText } from '../request/log-text';

export interface Run {
  text: string;
  /** A CSS colour. */
  colour?: string;
  isBold: boolean;
}

/** A terminal draws the rest of the line over this part. */
const OVERDRAWN = /^.*\r(?=[^\r\n])/gm;

/** Splits a terminal's output into runs of one style. A background colours the text, so that no run can be hidden. */
export const runsIn = (output: string): Run[] =>
  Anser.ansiToJson(output.replace(OVERDRAWN, ''))
    .map(({ content, fg, bg, decorations }) => ({
      text: asPlainText(content),
      colour: bg || fg ? `rgb(${bg || fg})` : undefined,
      isBold: decorations.includes('bold'),
    }))
    .filter(({ text }) => text);
