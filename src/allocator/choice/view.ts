import type { Node } from '../../cluster/node.ts';
import type { RuleSet } from '../rules/rulebook.ts';
import type { NodeIndex } from './node-index.ts';
import { type Leaf, Pool } from './pool.ts';
import type { Tally } from './tally.ts';

/** The nodes that a set of fixed rules allows, in pools. It catches up with the cluster when it is asked for. */
export class View {
  readonly pools = new Map<string, Pool>();
  readonly leaves = new Map<Node, Leaf>();
  /** Set for a view that serves one workload, and puts the nodes with fewest of its replicas first. */
  readonly tally: Tally | undefined;
  readonly #index: NodeIndex;
  readonly #rules: RuleSet;
  #factsCursor = -1;
  #loadCursor = -1;
  #readingCursor = -1;
  #era = -1;

  constructor(index: NodeIndex, rules: RuleSet, tally?: Tally) {
    this.#index = index;
    this.#rules = rules;
    this.tally = tally;
  }

  refresh(): this {
    const { facts, loads, readings, era } = this.#index;
    if (this.#loadCursor === loads.end && this.#era === era) return this;
    readings.refresh();
    const joined = this.#era === era ? facts.since(this.#factsCursor) : undefined;
    if (!joined) {
      this.pools.clear();
      this.leaves.clear();
    }
    for (const node of joined ?? this.#candidates()) this.#classify(node);
    const shifted = joined && readings.changes.since(this.#readingCursor, this.leaves.size);
    // The counts of a workload's own replicas are in no reading.
    const recounted = this.tally ? loads.since(this.#loadCursor, this.leaves.size) : [];
    if (joined && shifted && recounted) for (const nodes of [joined, shifted, recounted]) this.#update(nodes);
    else for (const leaf of this.leaves.values()) this.#write(leaf);
    for (const pool of this.pools.values()) pool.replay();
    this.#factsCursor = facts.cursor();
    this.#loadCursor = loads.cursor();
    this.#readingCursor = readings.changes.cursor();
    this.#era = era;
    return this;
  }

  /** A rule that asks for named values spares looking at the other nodes. */
  #candidates(): Iterable<Node> {
    const { domains, cluster } = this.#index;
    for (const { spec } of this.#rules.require) {
      for (const [label, wanted] of 'match' in spec && !Array.isArray(spec.match) ? Object.entries(spec.match) : []) {
        if (typeof wanted === 'object' && !Array.isArray(wanted)) continue;
        return [wanted].flat().flatMap((value) => [...domains.nodes(label, String(value))]);
      }
    }
    return cluster.nodes.values();
  }

  #classify(node: Node) {
    const { require, prefer, scores } = this.#rules;
    const { cluster } = this.#index;
    const leaf = this.leaves.get(node);
    if (leaf) {
      leaf.pool.remove(leaf);
      this.leaves.delete(node);
      if (leaf.pool.size === 0) this.pools.delete(keyOf(leaf.pool));
    }
    if (!cluster.has(node) || require.some((rule) => rule.fixed?.(node) === false)) return;
    const rating = {
      zone: node.zone,
      preferred: prefer.flatMap((rule) => (rule.fixed ? [rule.fixed(node)] : [])),
      score: fixedScore(scores, node),
    };
    const key = keyOf(rating);
    const pool =
      this.pools.get(key) ?? new Pool(node.zone, rating.preferred, rating.score, cluster.resources.all.length);
    this.pools.set(key, pool);
    this.leaves.set(node, pool.add(node, this.#index.readings.of(node)));
  }

  #write(leaf: Leaf) {
    if (this.tally) leaf.own = this.tally.count('node', leaf.node);
    leaf.pool.write(leaf);
  }

  #update(nodes: Node[]) {
    for (const node of nodes) {
      const leaf = this.leaves.get(node);
      if (leaf) this.#write(leaf);
    }
  }
}

export const fixedScore = (scores: RuleSet['scores'], node: Node) =>
  scores.reduce((sum, { fixed, spec }) => (fixed?.(node) ? sum + (spec.weight ?? 0) : sum), 0);

const keyOf = ({ zone, preferred, score }: Pick<Pool, 'zone' | 'preferred' | 'score'>) =>
  score === 0 && preferred.length === 0 ? zone.name : `${zone.name}\0${score}\0${preferred}`;
