import { useState } from 'react';

/** State that survives a reload and a visit to another page. Each tab has its own. */
export function useDraft<Value>(
  name: string,
  empty: Value,
): [Value, (change: (value: Value) => Value) => void] {
  const key = `landq-draft ${name}`;
  const stored = (): Value => JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? empty;
  const [value, setValue] = useState(stored);
  // A call may end several renders after it began, so a change starts from the stored value.
  function update(change: (value: Value) => Value): void {
    const next = change(stored());
    setValue(next);
    if (JSON.stringify(next) === JSON.stringify(empty)) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify(next));
  }
  return [value, update];
}

/** `crypto.randomUUID` is missing on a page that is served without TLS. */
export const newMessageId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join(
    '',
  );
