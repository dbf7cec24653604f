// Verifies a ledger as its lines stream by. Memory follows the clusters that it holds, not its length.
import { ALLOCATOR_VERSION } from '../allocator/allocator.ts';
import type { Sealed } from '../contract/entries.ts';
import { type Anchor, Anchors } from './anchors.ts';
import { type Finding, Findings } from './findings.ts';
import { type Chain, Links } from './links.ts';
import { Retrial } from './retrial.ts';

/** Entries that the chain vouches for, and nothing else does: how many, and the positions that they lie between. */
export interface ChainOnly {
  /** `no-input`: rejections and gaps, whose input the ledger does not hold. */
  because: 'older-allocator' | 'no-input' | 'after-fault';
  entries: number;
  from: number;
  to: number;
}

export interface ClusterReport {
  cluster: string;
  entries: number;
  position: number;
  hash: string;
  time: string;
  /** Decisions that came out the same when made again, and events that the worker would take again. */
  confirmed: { decisions: number; events: number };
  chainOnly: ChainOnly[];
  /** The last position that an anchor vouches for, or 0. */
  anchoredTo: number;
  /** It ends where the allocator has something to decide: the worker had not got to it, or the end was cut off. */
  owesDecision: boolean;
}

export interface Verification {
  sound: boolean;
  /** Whether decisions were made again. */
  decided: boolean;
  faults: number;
  /** The first few faults. */
  findings: Finding[];
  clusters: ClusterReport[];
}

export interface VerifyOptions {
  cluster?: string;
  anchors?: Anchor[];
  decide: boolean;
}

interface Case {
  retrial: Retrial;
  isSpoilt: boolean;
  chainOnly: ChainOnly[];
}

function leaveToChain({ chainOnly }: Case, because: ChainOnly['because'], position: number): void {
  const known = chainOnly.find((one) => one.because === because);
  if (!known) return void chainOnly.push({ because, entries: 1, from: position, to: position });
  known.entries++;
  known.to = position;
}

export class Verifier {
  readonly #options: VerifyOptions;
  readonly #findings = new Findings();
  readonly #links: Links;
  readonly #anchors: Anchors;
  readonly #cases = new Map<string, Case>();

  constructor(options: VerifyOptions) {
    this.#options = options;
    this.#links = new Links(this.#findings, options.cluster);
    this.#anchors = new Anchors(options.anchors ?? []);
  }

  get isSoundSoFar(): boolean {
    return this.#findings.count === 0;
  }

  /** Takes the next line, and gives its entry unless the chain has no place for it. */
  take(line: string): Sealed | undefined {
    const sealed = this.#links.take(line);
    if (!sealed) return undefined;
    this.#anchors.take(sealed);
    const { entry } = sealed;
    const { cluster, position, kind } = entry;
    const found = this.#caseOf(cluster);
    if (found.isSpoilt || this.#links.chains.get(cluster)?.isBroken) {
      leaveToChain(found, 'after-fault', position);
      return sealed;
    }
    const { confirmed } = found.retrial;
    const proven = confirmed.decisions;
    const fault = found.retrial.take(sealed);
    if (fault) {
      found.isSpoilt = true;
      this.#findings.add({ ...fault, cluster, position, line: this.#links.line });
    } else if (kind === 'rejection' || kind === 'gap') leaveToChain(found, 'no-input', position);
    else if (kind === 'decision' && entry.allocator < ALLOCATOR_VERSION && confirmed.decisions === proven)
      leaveToChain(found, 'older-allocator', position);
    return sealed;
  }

  /** `further` are faults that were found by other means. */
  finish(further: Finding[] = []): Verification {
    const { decide } = this.#options;
    const { chains } = this.#links;
    for (const finding of [...this.#anchors.findings(chains), ...further]) this.#findings.add(finding);
    const { count, kept } = this.#findings;
    if (count === 0) this.#links.requireCluster();
    const clusters = [...chains.values()].map((chain) => this.#report(chain));
    return { sound: count === 0, decided: decide, faults: count, findings: kept, clusters };
  }

  #caseOf(cluster: string): Case {
    let found = this.#cases.get(cluster);
    if (!found) {
      found = { retrial: new Retrial(cluster, this.#options.decide), isSpoilt: false, chainOnly: [] };
      this.#cases.set(cluster, found);
    }
    return found;
  }

  #report({ cluster, entries, position, hash, time, isBroken }: Chain): ClusterReport {
    const { retrial, isSpoilt, chainOnly } = this.#caseOf(cluster);
    const anchoredTo = isBroken ? 0 : this.#anchors.reach(cluster);
    const owesDecision = !isBroken && !isSpoilt && retrial.owesDecision();
    return {
      cluster,
      entries,
      position,
      hash,
      time,
      confirmed: retrial.confirmed,
      chainOnly,
      anchoredTo,
      owesDecision,
    };
  }
}
