/* eslint-disable no-control-regex -- Terminal codes are made of control characters. */
const CSI = /(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}/.source;
const OSC = /\x1b\][^\x07\x1b\x9c\n]{0,2048}/.source;
const ESCAPE = /\x1b[ -/]{0,4}/.source;
const CONTROL = /[\0-\x08\x0b-\x1f\x7f-\x9f]/.source;

const CODE = new RegExp(`${CSI}[@-~]|${OSC}(?:\x07|\x1b\\\\|\x9c)|${ESCAPE}[0-Z\\\\^-~]|${CONTROL}`, 'g');
const UNFINISHED_CODE = new RegExp(`(?:${CSI}|${OSC}\x1b?|${ESCAPE})$`);

/** A text without its terminal codes and control characters, with the way back to the original's positions. */
export class VisibleText {
  readonly text: string;
  /** Where a code starts that the original ends in the middle of, or else the original's length. */
  readonly end: number;
  /** `at` is a position in the visible text; `start` and `end` are positions in the original. */
  private readonly codes: { at: number; start: number; end: number }[] = [];

  constructor(original: string) {
    this.end = UNFINISHED_CODE.exec(original)?.index ?? original.length;
    let removed = 0;
    this.text = original.slice(0, this.end).replace(CODE, ({ length }, start: number) => {
      this.codes.push({ at: start - removed, start, end: start + length });
      removed += length;
      return '';
    });
  }

  /** The position in the original of a visible character. */
  originOf(index: number): number {
    let [low, high] = [0, this.codes.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (Number(this.codes[middle]?.at) <= index) low = middle + 1;
      else high = middle;
    }
    const before = this.codes[low - 1];
    return before ? before.end + index - before.at : index;
  }

  /** Moves a position in the original back to the start of the code that it is in, if any. */
  outsideCode(position: number): number {
    return this.codes.find(({ start, end }) => start < position && position < end)?.start ?? position;
  }
}
