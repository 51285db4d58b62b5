import { useState } from 'react';

/** State that survives a reload and a visit to another page. Each tab has its own. */
export function useDraft<Value>(name: string, empty: Value): [Value, (value: Value) => void] {
  const key = `landq-draft ${name}`;
  const [value, setValue] = useState<Value>(() => JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? empty);
  function store(next: Value): void {
    setValue(next);
    if (JSON.stringify(next) === JSON.stringify(empty)) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify(next));
  }
  return [value, store];
}

/** `crypto.randomUUID` is missing on a page that is served without TLS. */
export const newMessageId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join(
    '',
  );
