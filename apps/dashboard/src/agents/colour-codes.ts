import { asPlainText } from '../request/log-text';

export interface Run {
  text: string;
  /** A CSS colour. */
  colour?: string;
  isBold: boolean;
}

const ESCAPE = '\x1b';
const STYLE_CODE = new RegExp(`${ESCAPE}\\[([\\d;:]*)m`);
/** A terminal draws the rest of the line over this part. */
const OVERDRAWN = /^.*\r(?=[^\r\n])/gm;
/** Black and white would vanish in one theme each, so they are grey and the text's own colour. */
const BASIC = ['gray', 'red', 'green', 'goldenrod', 'royalblue', 'magenta', 'darkcyan', undefined];

function paletteColour(index: number): string | undefined {
  if (index < 16) return BASIC[index % 8];
  if (index >= 232) return 'gray';
  return `rgb(${[36, 6, 1].map((step) => 51 * (Math.floor((index - 16) / step) % 6)).join(' ')})`;
}

/** Takes the parameters of code 38 or 48 off the front of `codes`. */
function takeColour(codes: number[]): string | undefined {
  return codes.shift() === 5 ? paletteColour(codes.shift() ?? 0) : `rgb(${codes.splice(0, 3).join(' ')})`;
}

/** Splits a terminal's output into runs of one style. A background colours the text, so that no run can be hidden. */
export function runsIn(output: string): Run[] {
  const runs: Run[] = [];
  let style: { front?: string; back?: string; isBold?: boolean } = {};
  for (const [index, part] of output.replace(OVERDRAWN, '').split(STYLE_CODE).entries()) {
    if (index % 2 === 0) {
      const text = asPlainText(part);
      if (text) runs.push({ text, colour: style.back ?? style.front, isBold: style.isBold ?? false });
      continue;
    }
    const codes = part.split(/;|:+/).map(Number);
    for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
      const [group, last] = [Math.floor(code / 10), code % 10];
      const layer = ({ 3: 'front', 9: 'front', 4: 'back', 10: 'back' } as const)[group];
      if (code === 0) style = {};
      else if (code === 1 || code === 22) style.isBold = code === 1;
      else if (layer) style[layer] = last === 8 ? takeColour(codes) : BASIC[last];
    }
  }
  return runs;
}
