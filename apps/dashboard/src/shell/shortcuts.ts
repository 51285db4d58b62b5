function moveAmongRows(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('main a.row')];
  const at = rows.findIndex((row) => row === document.activeElement);
  rows[at === -1 ? 0 : at + step]?.focus();
}

const SHORTCUTS: Record<string, () => void> = {
  j: () => moveAmongRows(1),
  k: () => moveAmongRows(-1),
  '/': () => document.querySelector<HTMLElement>('main input[type=search]')?.focus(),
};

export function listenForShortcuts(): () => void {
  function onKey(event: KeyboardEvent): void {
    const isTyping = (event.target as Element).closest('input, textarea, select, dialog');
    const shortcut = SHORTCUTS[event.key];
    if (!shortcut || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    shortcut();
  }
  document.addEventListener('keydown', onKey);
  return () => document.removeEventListener('keydown', onKey);
}
