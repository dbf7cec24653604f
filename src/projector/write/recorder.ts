import type { Cluster } from '../../cluster/cluster.ts';
import { evolve } from '../../cluster/evolve.ts';
import { addressed } from '../../cluster/fold/workloads.ts';
import type { Node } from '../../cluster/node.ts';
import type { OpenCommand, Outcome } from '../../cluster/open-command.ts';
import type { Copy } from '../../cluster/replica.ts';
import type { Entry, Sealed } from '../../contract/entries.ts';
import type { Changes } from './changes.ts';
import { type Placement, Places } from './places.ts';
import {
  clusterRow,
  commandRow,
  differ,
  entryRow,
  nodeRow,
  noticeRows,
  placementRow,
  standingOf,
  workloadRow,
} from './rows.ts';

type Standing = ReturnType<typeof standingOf>;

/** The copy that an event is about, if it is there before the event. */
function subjectOf(cluster: Cluster, entry: Entry): Copy | undefined {
  if (entry.kind !== 'event') return undefined;
  const { type, data } = entry.event;
  const isAddress =
    type === 'replica.failed' ||
    type === 'replica.completed' ||
    type === 'move.requested' ||
    type === 'promote.requested';
  return isAddress ? addressed(cluster, data) : undefined;
}

/**
 * Folds one cluster's entries and turns what the fold reports into rows. The past gets its rows entry by entry; a live
 * row is made only at `drain`, however often it changed. Where the drains fall makes no difference to the tables.
 */
export class Recorder {
  readonly cluster: Cluster;
  readonly #placements = new Places();
  readonly #standings = new Map<string, Standing>();

  // Touched by the entry being folded.
  #copies: Copy[] = [];
  readonly #restated = new Set<Node>();
  #closed: [OpenCommand, Outcome][] = [];

  // Touched since the last drain.
  readonly #nodes = new Set<string>();
  readonly #workloads = new Set<string>();
  readonly #issued = new Set<OpenCommand>();

  constructor(cluster: Cluster) {
    this.cluster = cluster;
    for (const node of cluster.nodes.values()) this.#standings.set(node.name, standingOf(node));
    for (const { copies } of cluster.replicas.values()) {
      for (const copy of copies) this.#placements.addStored(placementRow(cluster, copy));
    }
    cluster.observers.push({
      node: (node) => this.#restated.add(node),
      load: (node) => this.#nodes.add(node.name),
      workload: (workload) => this.#workloads.add(workload.name),
      copy: (copy) => this.#copies.at(-1) === copy || this.#copies.push(copy),
      command: (command, state) => (state === 'open' ? this.#issued.add(command) : this.#closed.push([command, state])),
    });
  }

  /** The state does not say since when a placement has held, so a recorder that resumes is told. */
  backdate({
    replica,
    node,
    fromPosition,
    fromTime,
  }: Pick<Placement, 'replica' | 'node' | 'fromPosition' | 'fromTime'>) {
    Object.assign(this.#placements.get(replica, node) ?? {}, { fromPosition, fromTime });
  }

  /** Returns a measure of the rows that the entry makes. */
  record(sealed: Sealed, changes: Changes): number {
    const { cluster } = this;
    const { entry } = sealed;
    let subject = subjectOf(cluster, entry);
    evolve(cluster, sealed);
    if (entry.kind === 'event' && entry.event.type === 'replica.observed') {
      subject = this.#copies.find((copy) => !this.#placements.get(copy.replica.id, copy.node.name));
    }
    const rows = 1 + this.#copies.length + this.#restated.size + this.#closed.length;
    changes.past.entries.push(entryRow(sealed, cluster.now, subject));
    if (entry.kind === 'decision') for (const row of noticeRows(entry, cluster.now)) changes.past.notices.push(row);
    if (this.#copies.length > 0) this.#recordPlacements(changes);
    if (this.#restated.size > 0) this.#recordStandings(changes);
    if (this.#closed.length > 0) this.#recordClosings(changes);
    return rows;
  }

  /** Makes the next drain give every live row. */
  touchAll() {
    for (const name of this.cluster.nodes.keys()) this.#nodes.add(name);
    for (const name of this.cluster.workloads.keys()) this.#workloads.add(name);
    this.#placements.touchAll();
    for (const command of this.cluster.commands.values()) this.#issued.add(command);
  }

  drain({ live }: Changes) {
    const { cluster } = this;
    live.clusters.put.push(clusterRow(cluster));
    for (const name of this.#nodes) {
      const node = cluster.nodes.get(name);
      if (node) live.nodes.put.push(nodeRow(cluster, node));
      else live.nodes.drop.push({ cluster: cluster.name, node: name });
    }
    for (const name of this.#workloads) {
      const workload = cluster.workloads.get(name);
      if (workload) live.workloads.put.push(workloadRow(cluster, workload));
      else live.workloads.drop.push({ cluster: cluster.name, workload: name });
    }
    this.#placements.drain(cluster.name, live.placements);
    for (const command of this.#issued) live.openCommands.add.push(commandRow(command));
    for (const touched of [this.#nodes, this.#workloads, this.#issued]) touched.clear();
  }

  #recordPlacements({ past }: Changes) {
    const { cluster } = this;
    const end = { toPosition: cluster.head.position, toTime: cluster.now };
    for (const { replica, node } of this.#copies) {
      const copy = cluster.replicas.get(replica.id)?.copies.find((one) => one.node === node);
      const before = this.#placements.get(replica.id, node.name);
      const after = copy && placementRow(cluster, copy);
      if (before && after && !differ(before, after)) continue;
      if (before) past.pastPlacements.push(Object.assign(before, end));
      this.#placements.set(replica.id, node.name, after);
    }
    this.#copies = [];
  }

  #recordStandings({ past }: Changes) {
    const { name: cluster, nodes, head, now } = this.cluster;
    for (const node of this.#restated) {
      const { name } = node;
      this.#nodes.add(name);
      const before = this.#standings.get(name);
      const after = nodes.has(name) ? standingOf(node) : { zone: node.zone.name, state: 'removed', fenced: true };
      if (before?.state === after.state && before.zone === after.zone && before.fenced === after.fenced) continue;
      past.nodeChanges.push({ cluster, node: name, position: head.position, time: now, ...after });
      if (nodes.has(name)) this.#standings.set(name, after);
      else this.#standings.delete(name);
    }
    this.#restated.clear();
  }

  #recordClosings({ past, live }: Changes) {
    const { head, now } = this.cluster;
    for (const [command, state] of this.#closed) {
      const row = commandRow(command);
      past.closedCommands.push(Object.assign(row, { state, closedPosition: head.position, closedTime: now }));
      if (!this.#issued.delete(command)) live.openCommands.drop.push(row);
    }
    this.#closed = [];
  }
}
