import { formsOf } from './secret-forms';
import { VisibleText } from './visible-text';

const REPLACEMENT = '[secret]';
const MIN_TRUNCATED_LENGTH = 4;

type Span = [start: number, end: number];

export interface MaskStream {
  /** Returns the text that is now safe to show. A tail that could begin a secret is held back. */
  write(piece: string): string;
  /** Returns what was held back. */
  end(): string;
}

/** Overlapping spans get one replacement. The text before `from` has been written already. */
function replaceSpans(text: string, spans: Span[], from = 0, to = text.length): [shown: string, end: number] {
  let shown = '';
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (start >= to) break;
    if (start >= from) shown += text.slice(from, start) + REPLACEMENT;
    from = Math.max(from, end);
  }
  return [shown + text.slice(from, to), Math.max(from, to)];
}

/**
 * Replaces secrets in text with `[secret]`. It also searches the text without its terminal codes, since stripping
 * those later would put a secret together again.
 */
export class Mask {
  private readonly forms: string[];

  constructor(secrets: string[]) {
    const forms = secrets.flatMap(formsOf).flatMap((form) => [form, new VisibleText(form).text]);
    this.forms = [...new Set(forms)].filter((form) => form !== '');
  }

  text(text: string): string {
    if (this.forms.length === 0) return text;
    return replaceSpans(text, this.spansIn(text, new VisibleText(text)))[0];
  }

  /** Whether bytes that are not text hold a secret. */
  isIn(bytes: Buffer): boolean {
    return this.forms.some((form) => bytes.includes(form) || bytes.includes(Buffer.from(form, 'utf16le')));
  }

  /** For a text that was cut at a limit: it also hides the beginning of a secret at the end. */
  truncated(text: string): string {
    if (this.forms.length === 0) return text;
    const visible = new VisibleText(text);
    const start = this.beginningIn(text, visible, MIN_TRUNCATED_LENGTH);
    const spans = this.spansIn(text, visible);
    if (start < text.length) spans.push([start, text.length]);
    return replaceSpans(text, spans)[0];
  }

  /** The pieces that a stream returns add up to what `text` returns for the whole. */
  stream(): MaskStream {
    if (this.forms.length === 0) return { write: (piece) => piece, end: () => '' };
    let held = '';
    // The start of the held text may be the end of a secret that has been replaced already.
    let replaced = 0;
    const release = (text: string, isLast: boolean): string => {
      const visible = new VisibleText(text);
      const cut = isLast
        ? text.length
        : visible.outsideCode(Math.min(visible.end, this.beginningIn(text, visible, 1)));
      const [shown, end] = replaceSpans(text, this.spansIn(text, visible), replaced, cut);
      held = text.slice(cut);
      replaced = end - cut;
      return shown;
    };
    return { write: (piece) => release(held + piece, false), end: () => release(held, true) };
  }

  private spansIn(text: string, visible: VisibleText): Span[] {
    const spans = this.matchesIn(text);
    if (visible.text.length === text.length) return spans;
    return spans.concat(
      this.matchesIn(visible.text).map(([start, end]) => [
        visible.originOf(start),
        visible.originOf(end - 1) + 1,
      ]),
    );
  }

  private matchesIn(text: string): Span[] {
    const spans: Span[] = [];
    for (const form of this.forms) {
      for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + 1))
        spans.push([at, at + form.length]);
    }
    return spans;
  }

  /** Where the longest tail starts that is an unfinished secret, or else the text's length. */
  private beginningIn(text: string, visible: VisibleText, minLength: number): number {
    const inVisible = this.unfinishedIn(visible.text, minLength);
    return Math.min(
      this.unfinishedIn(text, minLength),
      inVisible < visible.text.length ? visible.originOf(inVisible) : text.length,
    );
  }

  private unfinishedIn(text: string, minLength: number): number {
    let first = text.length;
    for (const form of this.forms) {
      let at = text.indexOf(form.charAt(0), text.length - form.length + 1);
      for (
        ;
        at >= 0 && at < first && at + minLength <= text.length;
        at = text.indexOf(form.charAt(0), at + 1)
      ) {
        if (form.startsWith(text.slice(at))) first = at;
      }
    }
    return first;
  }
}
