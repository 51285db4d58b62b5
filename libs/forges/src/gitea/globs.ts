const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Translates a pattern as Gitea's `modules/glob` does. `any` is what `*` and `?` may match. */
function compile(glob: string, any: string, flags: string): RegExp | undefined {
  let depth = 0;
  const source = glob.replace(/\*\*|\[(?:\\.|[^\]\\])*\]|\\?./gs, (part) => {
    if (part === '**') return '.*';
    if (part === '*') return `${any}*`;
    if (part === '?') return any;
    if (part.startsWith('[')) return part.replace(/^\[!/, '[^');
    if (part === '{') return (depth++, '(?:');
    if (part === '}' && depth > 0) return (depth--, ')');
    return part === ',' && depth > 0 ? '|' : escaped(part.slice(-1));
  });
  try {
    return new RegExp(`^${source}$`, flags);
  } catch {
    // Gitea ignores a pattern that it cannot read.
    return undefined;
  }
}

/** A pattern for files ignores case, and its `*` stops at a dot as well as a slash. */
export const filePattern = (glob: string): RegExp | undefined => compile(glob, '[^./]', 'is');

export const checkPattern = (glob: string): RegExp | undefined => compile(glob, '.', 's');
