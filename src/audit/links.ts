// Follows each cluster's hash chain through a ledger's lines. After a fault it finds its footing again, so that one
// altered entry is one finding and the rest are still checked.

import { FORMAT, type Sealed } from '../contract/entries.ts';
import { NotFound } from '../contract/errors.ts';
import { unknownName } from '../contract/fields.ts';
import { LedgerError, unseal } from '../ledger/chain.ts';
import { type Finding, type Findings, positions } from './findings.ts';

/** Positions that were skipped, and may yet turn up. */
interface Hole {
  from: number;
  to: number;
  found: number;
  finding: Finding;
}

/** How far a cluster's chain has been read. */
export interface Chain {
  readonly cluster: string;
  /** How many lines were its. Unless it is broken, that is its position. */
  entries: number;
  position: number;
  hash: string;
  time: string;
  isBroken: boolean;
  readonly holes: Hole[];
}

const hashNamed = (field: string, line: string) => new RegExp(`"${field}":\\s*"([0-9a-f]{64})"`).exec(line)?.[1];

function hasPlace({ entry }: Sealed): boolean {
  return typeof entry.cluster === 'string' && Number.isSafeInteger(entry.position) && entry.position >= 1;
}

export class Links {
  readonly chains = new Map<string, Chain>();
  /** How many lines it has been given. */
  line = 0;
  readonly #findings: Findings;
  readonly #only: string | undefined;
  /** The clusters that `only` left out. */
  readonly #others = new Set<string>();

  constructor(findings: Findings, only?: string) {
    this.#findings = findings;
    this.#only = only;
  }

  /** Gives the entry if it matches its hash and carries its cluster's chain forward. */
  take(text: string): Sealed | undefined {
    this.line++;
    const line = text.trim();
    if (!line) return undefined;
    let sealed: Sealed;
    try {
      sealed = unseal(line);
    } catch (error) {
      if (!(error instanceof LedgerError)) throw error;
      return this.#damaged(line, error.message);
    }
    if (!hasPlace(sealed)) return this.#damaged(line, 'this entry names no cluster or no position');
    const { cluster, position, prev, time } = sealed.entry;
    const chain = this.#chainOf(cluster);
    if (!chain) return undefined;
    chain.entries++;
    if (position <= chain.position) return this.#cameLate(chain, position);
    if (position > chain.position + 1) this.#skipped(chain, position);
    else if (prev !== chain.hash) {
      const message = `its hash is not the one that position ${position} follows`;
      this.#fault(chain, 'edited', Math.max(1, chain.position), position > 1 ? message : 'it follows another entry');
    }
    chain.position = position;
    chain.hash = sealed.hash;
    chain.time = time;
    return sealed;
  }

  /** For when every line has been given. Refuses an `only` that the ledger does not hold. */
  requireCluster(): void {
    if (this.#only === undefined || this.chains.size > 0) return;
    throw new NotFound(unknownName('cluster', this.#only, this.#others));
  }

  #chainOf(cluster: string): Chain | undefined {
    const known = this.chains.get(cluster);
    if (known) return known;
    if (this.#only !== undefined && cluster !== this.#only) return void this.#others.add(cluster);
    const chain = { cluster, entries: 0, position: 0, hash: '', time: '', isBroken: false, holes: [] };
    this.chains.set(cluster, chain);
    return chain;
  }

  #fault(chain: Chain, kind: Finding['kind'], position: number, message: string): Finding | undefined {
    chain.isBroken = true;
    const finding = { kind, cluster: chain.cluster, position, line: this.line, message };
    return this.#findings.add(finding) ? finding : undefined;
  }

  /** Its own cluster and position may be what was edited, so it is placed by the hash that it follows. */
  #damaged(line: string, cause: string): undefined {
    const [hash, prev] = [hashNamed('hash', line), hashNamed('prev', line)];
    const named = /"cluster":\s*"([^"\\]{1,253})"/.exec(line)?.[1];
    const chain = [...this.chains.values()].find((one) => one.hash === prev) ?? (named && this.#chainOf(named));
    if (!chain) {
      const isOfAnother = named !== undefined && this.#others.has(named);
      if (!isOfAnother) this.#findings.add({ kind: 'unreadable', line: this.line, message: cause });
      return;
    }
    const isNewer = cause.endsWith('needs a newer allot');
    const damage = line.endsWith('}') ? 'it does not match its hash' : 'its line is cut short';
    const message = isNewer ? `it is not of format ${FORMAT}, so it needs a newer allot` : damage;
    chain.entries++;
    this.#fault(chain, isNewer ? 'newer-version' : 'edited', ++chain.position, message);
    chain.hash = hash ?? '';
  }

  #skipped(chain: Chain, next: number): void {
    const [from, to] = [chain.position + 1, next - 1];
    const message = `${positions(from, to)} ${from === to ? 'is' : 'are'} missing before position ${next}`;
    const finding = this.#fault(chain, 'dropped', from, message);
    if (finding) chain.holes.push({ from, to, found: 0, finding });
  }

  #cameLate(chain: Chain, position: number): undefined {
    const hole = chain.holes.find(({ from, to }) => from <= position && position <= to);
    if (!hole)
      return void this.#fault(chain, 'repeated', position, `it stands again, after position ${chain.position}`);
    const { from, to, finding } = hole;
    if (++hole.found !== to - from + 1) return;
    finding.kind = 'reordered';
    finding.message = `position ${to + 1} stands ahead of ${positions(from, to)}`;
  }
}
