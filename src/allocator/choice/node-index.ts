import type { Cluster, Observer } from '../../cluster/cluster.ts';
import { byName, type Node, type Zone } from '../../cluster/node.ts';
import { NOTHING, type Vector } from '../../cluster/size.ts';
import { NO_RULES, type RuleSet } from '../rules/rulebook.ts';
import { ChangeLog } from './change-log.ts';
import { Domains } from './domains.ts';
import { Readings } from './readings.ts';
import type { Tally } from './tally.ts';
import { View } from './view.ts';
import { ZoneLoads } from './zone-loads.ts';

/** Views are dropped, the oldest first, once they hold this many nodes together. */
const MOST_LEAVES = 1_000_000;
const MOST_VIEWS = 4096;

const UNNUMBERED = Number.MAX_SAFE_INTEGER;

/** Everything that makes finding a node cheap. It is an accelerator: no answer depends on what it has cached. */
export class NodeIndex implements Observer {
  readonly cluster: Cluster;
  readonly domains: Domains;
  /** Nodes that joined, changed their labels or were removed. */
  readonly facts = new ChangeLog();
  /** Nodes that changed in any way. */
  readonly loads = new ChangeLog();
  readonly readings = new Readings(this);
  spares = new Set<Node>();
  #era = 0;
  #resources = 0;
  #policy: Cluster['policy'];
  #leaves = 0;
  readonly #views = new Map<string, View>();
  readonly #zoneLoads = new WeakMap<View, ZoneLoads>();
  readonly #everyZone = new ZoneLoads(this, () => true);
  readonly #private = new WeakMap<Tally, { passedOver: number; views: Map<RuleSet, View> }>();
  readonly #ranks = new Map<Zone, Map<Node, number>>();

  constructor(cluster: Cluster) {
    this.cluster = cluster;
    this.domains = new Domains(cluster);
    this.#policy = cluster.policy;
    this.policy();
  }

  node(node: Node, change: 'facts' | 'status') {
    this.load(node);
    if (change === 'status') return;
    this.facts.add(node, this.cluster.nodes.size + 64);
    this.domains.update(node);
    this.#ranks.clear();
    if (this.cluster.spares.length > 0) this.policy();
  }

  load(node: Node) {
    this.loads.add(node, this.cluster.nodes.size + 64);
  }

  policy() {
    const { spares, nodes, policy } = this.cluster;
    const before = this.spares;
    this.spares = new Set(spares.flatMap((name) => nodes.get(name) ?? []));
    for (const node of [...before, ...this.spares]) this.load(node);
    if (policy !== this.#policy) this.#era++;
    this.#policy = policy;
  }

  /** Changes when every view must be made anew. */
  get era(): number {
    const resources = this.cluster.resources.all.length;
    if (resources !== this.#resources) this.#era++;
    this.#resources = resources;
    return this.#era;
  }

  /** The view for a set of rules. Pass the workload's tally where it matters which nodes it is on already. */
  view(rules: RuleSet, tally?: Tally): View {
    const shared = this.#views.get(rules.signature)?.refresh() ?? this.#addView(rules);
    const own = tally && this.#private.get(tally);
    if (!own || own.passedOver <= shared.leaves.size) return shared;
    const view = own.views.get(rules) ?? new View(this, rules, tally);
    own.views.set(rules, view);
    return view.refresh();
  }

  /** A search met nodes that hold the workload already. Once that has cost as much as a view of its own, it gets one. */
  passedOver(tally: Tally, count: number) {
    const own = this.#private.get(tally) ?? { passedOver: 0, views: new Map() };
    own.passedOver += count;
    this.#private.set(tally, own);
  }

  /** The zones' loads, over the nodes that these rules allow. */
  zoneLoads(rules: RuleSet = NO_RULES): ZoneLoads {
    if (rules.require.length === 0) return this.#everyZone;
    const view = this.view(rules);
    const loads = this.#zoneLoads.get(view) ?? new ZoneLoads(this, (node) => view.leaves.has(node));
    this.#zoneLoads.set(view, loads);
    return loads;
  }

  /** The most that any one open node has free, in each resource. */
  mostRoom(): Vector {
    const pools = [...this.view(NO_RULES).pools.values()];
    return this.cluster.resources.all.map((_, resource) =>
      pools.reduce((most, pool) => Math.max(most, pool.room(1, resource)), 0),
    );
  }

  /** A node's fill with its failover reserve, and under first fit with the handicap of its rank. */
  loadOf(node: Node, reserve: Vector = node.reserve): number {
    const { failoverReserve, firstFit } = this.cluster.policy;
    const fill = node.fill(failoverReserve ? reserve : NOTHING);
    return firstFit > 0 ? fill + firstFit * this.#rank(node) : fill;
  }

  settlesAt(node: Node): number {
    return node.settlesAt(this.cluster.policy);
  }

  /** From 0 for the first node of its zone to 1 for the last. */
  #rank(node: Node): number {
    let ranks = this.#ranks.get(node.zone);
    if (!ranks) {
      const order = [...node.zone.nodes].sort(
        (a, b) => (a.facts.index ?? UNNUMBERED) - (b.facts.index ?? UNNUMBERED) || byName(a, b),
      );
      ranks = new Map(order.map((one, place) => [one, place / Math.max(1, order.length - 1)]));
      this.#ranks.set(node.zone, ranks);
    }
    return ranks.get(node) ?? 0;
  }

  #addView(rules: RuleSet): View {
    const view = new View(this, rules).refresh();
    this.#leaves += view.leaves.size;
    for (const [signature, oldest] of this.#views) {
      if (this.#leaves <= MOST_LEAVES && this.#views.size < MOST_VIEWS) break;
      if (signature === NO_RULES.signature) continue;
      this.#views.delete(signature);
      this.#leaves = Math.max(0, this.#leaves - oldest.leaves.size);
    }
    this.#views.set(rules.signature, view);
    return view;
  }
}
