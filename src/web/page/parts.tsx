// Small things that several parts of the page show.
import type { Address } from './address.tsx';
import { Link } from './address.tsx';
import type { Failure } from './remote.ts';

export const number = (count: number) => count.toLocaleString('en');
export const counted = (count: number, one: string) => `${number(count)} ${one}${count === 1 ? '' : 's'}`;

/** In UTC, as the ledger and the command line have it. */
export const clock = (time: string) => time.slice(0, 19).replace('T', ' ');

export function Trouble({ failure }: { failure?: Failure }) {
  return failure ? (
    <p class="trouble" role="alert">
      {failure.message}
    </p>
  ) : null;
}

export function Pager({ page, pages, to }: { page: number; pages: number; to(page: string): Address }) {
  if (pages === 1) return null;
  return (
    <nav class="pager">
      {page > 1 ? <Link to={to(`${page - 1}`)}>Previous</Link> : <span />}
      <span>
        page {number(page)} of {number(pages)}
      </span>
      {page < pages ? <Link to={to(`${page + 1}`)}>Next</Link> : <span />}
    </nav>
  );
}
