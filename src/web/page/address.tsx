// All that the page shows is named by its URL, so that a link gives someone else the same view.
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Kind, Named } from '../../audit/history/subject.ts';

const KINDS: Kind[] = ['replica', 'workload', 'node'];

/** Without `at`, the page is live. */
export type Address = Partial<Record<'cluster' | 'at' | 'search' | 'zonesPage' | 'zone' | 'page' | Kind, string>>;

/** Browsers refuse more than about 100 changes of the URL in 10 seconds, and a drag makes more. */
const URL_DELAY_MS = 150;

const fromUrl = (): Address => Object.fromEntries(new URLSearchParams(location.search));
let current = fromUrl();
let pending: number | undefined;
let onChange = (_: Address) => {};

export function queryOf(fields: Record<string, string | number | undefined>): string {
  const given = Object.entries(fields).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return `?${new URLSearchParams(given)}`;
}

/** A `passing` change, such as a step of a drag, adds nothing to the browser's history. */
export function go(change: Address, { passing = false } = {}): void {
  clearTimeout(pending);
  if (!passing) history.replaceState(null, '', queryOf(current));
  current = { ...current, ...change };
  if (passing) pending = window.setTimeout(() => history.replaceState(null, '', queryOf(current)), URL_DELAY_MS);
  else history.pushState(null, '', queryOf(current));
  onChange(current);
}

export function useAddress(): Address {
  const [address, setAddress] = useState(current);
  useEffect(() => {
    onChange = setAddress;
    addEventListener('popstate', () => {
      clearTimeout(pending);
      current = fromUrl();
      setAddress(current);
    });
  }, []);
  return address;
}

export const subjectOf = (address: Address): Named | undefined =>
  KINDS.flatMap((kind) => (address[kind] ? { kind, name: address[kind] } : []))[0];

/** The change that opens one story and closes any other. */
export const choosing = (subject?: Named): Address =>
  Object.fromEntries(KINDS.map((kind) => [kind, kind === subject?.kind ? subject.name : undefined]));

interface LinkProps {
  to: Address;
  class?: string;
  title?: string;
  style?: Record<string, string>;
  children: ComponentChildren;
}

export function Link({ to, children, ...attributes }: LinkProps) {
  function follow(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  }
  return (
    <a href={queryOf({ ...current, ...to })} onClick={follow} {...attributes}>
      {children}
    </a>
  );
}
