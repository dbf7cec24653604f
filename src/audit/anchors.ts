// An anchor is a position and its hash, kept where the ledger's writers cannot reach. It vouches for every entry up to
// that position, which no check from within a ledger can.
import type { Sealed } from '../contract/entries.ts';
import { InputError } from '../contract/errors.ts';
import { quote } from '../contract/fields.ts';
import { type Finding, positions } from './findings.ts';
import type { Chain } from './links.ts';

export interface Anchor {
  /** Without one, any cluster may hold the entry: its hash covers its cluster's name. */
  cluster?: string;
  position: number;
  hash: string;
}

export function parseAnchor(text: string): Anchor {
  const [, cluster, position, hash] = /^(?:(.+):)?0*([1-9]\d{0,14}):([0-9a-f]{64})$/i.exec(text.trim()) ?? [];
  if (hash) return { cluster, position: Number(position), hash: hash.toLowerCase() };
  throw new InputError(`anchor: ${quote(text)} is not POSITION:HASH or CLUSTER:POSITION:HASH, with all 64 hex digits`);
}

export const formatAnchor = ({ cluster, position, hash }: Required<Anchor>) => `${cluster}:${position}:${hash}`;

export class Anchors {
  readonly #unmet = new Map<number, Anchor[]>();
  /** The positions at which each cluster met one, in ascending order. */
  readonly #met = new Map<string, number[]>();

  constructor(anchors: Anchor[]) {
    for (const one of anchors) this.#unmet.set(one.position, [...(this.#unmet.get(one.position) ?? []), one]);
  }

  take({ entry: { cluster, position }, hash }: Sealed): void {
    const here = this.#unmet.get(position);
    if (!here) return;
    const unmet = here.filter((anchor) => anchor.hash !== hash || (anchor.cluster ?? cluster) !== cluster);
    this.#unmet.set(position, unmet);
    if (unmet.length < here.length) this.#met.set(cluster, [...(this.#met.get(cluster) ?? []), position]);
  }

  /** The last position that an anchor vouches for, or 0. */
  reach(cluster: string, before = Number.POSITIVE_INFINITY): number {
    return this.#met.get(cluster)?.findLast((position) => position < before) ?? 0;
  }

  /** For when the whole ledger has been read. */
  findings(chains: Map<string, Chain>): Finding[] {
    const [sole] = chains.size === 1 ? chains.keys() : [];
    const unmet = [...this.#unmet.values()].flat().sort((a, b) => a.position - b.position);
    return unmet.map(({ cluster = sole, position }) => {
      const chain = cluster === undefined ? undefined : chains.get(cluster);
      return { kind: 'anchor', cluster, position, message: this.#whyUnmet(chain, position) };
    });
  }

  #whyUnmet(chain: Chain | undefined, position: number): string {
    if (!chain) return 'no entry has the hash of this anchor: its cluster is missing, cut short or rewritten';
    if (chain.position < position) return `the ledger ends at position ${chain.position}, short of this anchor`;
    const suspects = positions(this.reach(chain.cluster, position) + 1, position);
    return `its hash is not the anchor's: the history was rewritten at ${suspects}`;
  }
}
