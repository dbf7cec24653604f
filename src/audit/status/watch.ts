// Keeps what a status needs up to date as the fold runs, so that asking costs what has changed, not the cluster's size.
import type { Cluster, Observer } from '../../cluster/cluster.ts';
import type { Node } from '../../cluster/node.ts';
import type { Copy } from '../../cluster/replica.ts';
import type { Vector } from '../../cluster/size.ts';
import type { Workload } from '../../cluster/workload.ts';

const SLACK = 1000;

/** A fleet's bytes pass 2^53, where adding and taking away would drift. */
interface Sums {
  limit: bigint[];
  used: bigint[];
}

function add(sums: bigint[], grains: Vector, sign: 1 | -1) {
  for (const [resource, amount] of grains.entries()) sums[resource] = (sums[resource] ?? 0n) + BigInt(sign * amount);
}

function keep<T>(set: Set<T>, member: T, belongs: unknown) {
  if (belongs) set.add(member);
  else set.delete(member);
}

/** It has replicas and wants a primary, but none serves as one. */
export function lacksPrimary({ spec, deployed, copies }: Workload): boolean {
  if (!deployed || spec.primaries === 0) return false;
  const all = [...copies];
  return all.some((copy) => copy.hasData) && !all.some((copy) => copy.role === 'primary' && !copy.node.outage);
}

const watches = new WeakMap<Cluster, Watch>();

export class Watch implements Observer {
  readonly troubledNodes = new Set<Node>();
  readonly troubledWorkloads = new Set<Workload>();
  /** Over the nodes that are up, by zone. */
  readonly sums = new Map<string, Sums>();
  readonly #cluster: Cluster;
  readonly #counted = new Map<Node, { zone: string; limit: Vector; used: Vector }>();
  readonly #nodes: Set<Node>;
  readonly #workloads: Set<Workload>;

  private constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#nodes = new Set(cluster.nodes.values());
    this.#workloads = new Set(cluster.workloads.values());
    cluster.observers = [...cluster.observers, this];
    watches.set(cluster, this);
  }

  /** The cluster's watch, up to date. */
  static of(cluster: Cluster): Watch {
    const watch = watches.get(cluster) ?? new Watch(cluster);
    watch.#refresh();
    return watch;
  }

  node(node: Node) {
    for (const copy of node.copies) this.copy(copy);
    this.load(node);
  }

  load(node: Node) {
    if (this.#nodes.add(node).size > this.#cluster.nodes.size + SLACK) this.#leave();
  }

  workload(workload: Workload) {
    if (this.#workloads.add(workload).size > this.#cluster.workloads.size + SLACK) this.#leave();
  }

  copy({ workload }: Copy) {
    if (workload.spec.primaries > 0) this.workload(workload);
  }

  /** No one has asked for long, and the notes keep things alive that are gone. Starting afresh costs no more. */
  #leave() {
    this.#cluster.observers = this.#cluster.observers.filter((observer) => observer !== this);
    watches.delete(this.#cluster);
  }

  #refresh() {
    const { nodes, workloads, zones } = this.#cluster;
    for (const node of this.#nodes) {
      const exists = nodes.get(node.name) === node;
      keep(this.troubledNodes, node, exists && (node.outage || node.overfilled || node.breachesReserve));
      this.#count(node, -1);
      if (exists && !node.outage) {
        this.#counted.set(node, { zone: node.zone.name, limit: node.limit, used: [...node.used] });
      } else this.#counted.delete(node);
      this.#count(node, 1);
    }
    for (const workload of this.#workloads) {
      const { name, waiting, blocked, fault, spec } = workload;
      const isTroubled = waiting || blocked || fault || spec.frozen || lacksPrimary(workload);
      keep(this.troubledWorkloads, workload, workloads.get(name) === workload && isTroubled);
    }
    for (const zone of this.sums.keys()) if (!zones.has(zone)) this.sums.delete(zone);
    this.#nodes.clear();
    this.#workloads.clear();
  }

  #count(node: Node, sign: 1 | -1) {
    const counted = this.#counted.get(node);
    if (!counted) return;
    const sums = this.sums.get(counted.zone) ?? { limit: [], used: [] };
    this.sums.set(counted.zone, sums);
    add(sums.limit, counted.limit, sign);
    add(sums.used, counted.used, sign);
  }
}
