import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { Icon } from './icon';

/** A filter that lives in the address. A change drops the page number, and adds no step for Back. */
export function useFilter(name: string): [string, (value: string) => void] {
  const [search, setSearch] = useSearchParams();
  function set(value: string): void {
    const entries = Object.entries({ ...Object.fromEntries(search), [name]: value, page: '' });
    setSearch(
      entries.filter(([, given]) => given),
      { replace: true },
    );
  }
  return [search.get(name) ?? '', set];
}

export function SearchBox({ label, placeholder }: { label: string; placeholder: string }): ReactNode {
  const [text, setText] = useFilter('search');
  return (
    <label className="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={placeholder}
        maxLength={200}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <kbd aria-hidden>/</kbd>
    </label>
  );
}
