import { quote } from '../contract/fields.ts';

/** One thing that is wrong with a ledger. */
export interface Finding {
  kind:
    | 'unreadable'
    | 'edited'
    | 'dropped'
    | 'reordered'
    | 'repeated'
    | 'forged'
    | 'missing-decision'
    | 'newer-version'
    | 'anchor'
    | 'projection';
  cluster?: string;
  position?: number;
  /** The line of the export at which it came to light, counted from 1. */
  line?: number;
  message: string;
}

const KEPT = 50;

/** Keeps the first few, since a shuffled ledger has a fault on every line. */
export class Findings {
  readonly kept: Finding[] = [];
  count = 0;

  /** One altered entry can trip several checks, and counts once. Tells whether the finding was kept. */
  add(finding: Finding): boolean {
    const { kind, cluster, position } = finding;
    const isAboutEntry = position !== undefined && kind !== 'anchor';
    if (isAboutEntry && this.kept.some((one) => one.cluster === cluster && one.position === position)) return false;
    if (++this.count > KEPT) return false;
    this.kept.push(finding);
    return true;
  }
}

export const positions = (from: number, to: number) =>
  from === to ? `position ${from}` : `positions ${from} to ${to}`;

export function describeFinding({ kind, cluster, position, line, message }: Finding): string {
  const place = [
    cluster !== undefined && `cluster ${quote(cluster)}`,
    position !== undefined && `position ${position}`,
    line !== undefined && `line ${line}`,
  ];
  return [place.filter(Boolean).join(', '), kind, message].filter(Boolean).join(': ');
}
