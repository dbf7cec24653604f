import { byName, compareText, type Node } from '../../cluster/node.ts';
import { at } from '../../cluster/size.ts';
import type { Context } from '../context.ts';
import type { Draft } from '../draft.ts';
import { resourcesOf } from '../numbers/amounts.ts';
import type { Stage } from './stage.ts';

/** A spare stays one while it is open, until the replacement of a failure arrives on it. */
const staysSpare = (node: Node) =>
  node.open && ![...node.copies].some((copy) => copy.state === 'starting' && !copy.hasData && copy.busy);

/** Keeps `policy.spares` nodes chosen: the emptiest, and the largest on a tie. */
export class Spares implements Stage {
  readonly #context: Context;
  /** The state in which there were too few open nodes, and nothing could be done. */
  #triedAt = -1;

  constructor(context: Context) {
    this.#context = context;
  }

  hasWork(): boolean {
    const { cluster, index } = this.#context;
    const { spares, policy } = cluster;
    if (spares.length + policy.spares === 0) return false;
    if (spares.length > policy.spares || this.#staying().length < spares.length) return true;
    return spares.length < policy.spares && this.#triedAt !== index.loads.cursor();
  }

  run(draft: Draft) {
    if (!this.hasWork()) return;
    const { cluster, index } = this.#context;
    const staying = this.#staying();
    const resources = resourcesOf(cluster);
    const bySize = (a: Node, b: Node) =>
      resources.map((resource) => at(b.limit, resource) - at(a.limit, resource)).find(Boolean) ?? 0;
    const emptiest = (a: Node, b: Node) =>
      a.fill() - b.fill() || a.copies.size - b.copies.size || bySize(a, b) || byName(a, b);
    const others = [...cluster.nodes.values()].filter(
      (node) => !staying.includes(node) && staysSpare(node) && node.holds.length === 0,
    );
    const nodes = [...staying.sort(emptiest), ...others.sort(emptiest)]
      .slice(0, cluster.policy.spares)
      .map(({ name }) => name)
      .sort(compareText);
    if (nodes.join('\0') !== cluster.spares.join('\0')) draft.note({ type: 'spares.chosen', data: { nodes } });
    this.#triedAt = nodes.length < cluster.policy.spares ? index.loads.cursor() : -1;
  }

  #staying(): Node[] {
    const { cluster } = this.#context;
    return cluster.spares.flatMap((name) => cluster.nodes.get(name) ?? []).filter(staysSpare);
  }
}
