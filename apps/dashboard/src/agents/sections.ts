/** A text that is still growing. Only `open` changes, so only it has to be parsed again. */
export interface Sections {
  settled: string[];
  open: string;
}

export const NO_SECTIONS: Sections = { settled: [], open: '' };

/** The open section is settled at the start of a block once it is this long. */
const USUAL_LENGTH = 600;
/** A block that is longer than this is cut, until the stored reply takes the place of the sections. */
export const MAX_LENGTH = 2_000;

const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})(.*)/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[\s|:-]+$/;

interface Cut {
  at: number;
  /** The lines that make the rest go on in the same code block or table. */
  reopen: string;
  startsBlock: boolean;
}

/** Returns a cut for the start of each line. */
function cutsIn(text: string): Cut[] {
  const cuts: Cut[] = [];
  let [at, previous, reopen, fence] = [0, '', '', ''];
  for (const line of text.split('\n')) {
    cuts.push({ at, reopen, startsBlock: at > 0 && !fence && !previous.trim() && /^\S/.test(line) });
    const [, mark = '', info = ''] = FENCE.exec(line) ?? [];
    if (fence) {
      if (mark.startsWith(fence) && !info.trim()) [fence, reopen] = ['', ''];
    } else if (mark) [fence, reopen] = [mark, `${line}\n`];
    else if (TABLE_RULE.test(line)) reopen = `${previous}\n${line}\n`;
    else if (!line.trim()) reopen = '';
    at += line.length + 1;
    previous = line;
  }
  return cuts;
}

function cutOf(open: string): Cut | undefined {
  if (open.length < USUAL_LENGTH) return undefined;
  const head = open.slice(0, MAX_LENGTH);
  const cuts = cutsIn(head);
  const clean = cuts.findLast(({ startsBlock }) => startsBlock);
  if (clean || open.length <= MAX_LENGTH) return clean;
  const { at, reopen } = cuts.at(-1) as Cut;
  // These bounds make each cut shorten the open section.
  return {
    at: [at, head.lastIndexOf(' ') + 1].find((place) => place > MAX_LENGTH / 2) ?? MAX_LENGTH,
    reopen: reopen.length < MAX_LENGTH / 4 ? reopen : '',
    startsBlock: false,
  };
}

export function withPiece(sections: Sections, piece: string): Sections {
  let { settled } = sections;
  let open = sections.open + piece;
  for (let cut = cutOf(open); cut; cut = cutOf(open)) {
    settled = [...settled, open.slice(0, cut.at)];
    open = cut.reopen + open.slice(cut.at);
  }
  return { settled, open };
}
