// Zones, nodes and replicas as the page draws them. However large the cluster, only one page of nodes is spelt out.
import { stateOf } from '../audit/status/status.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Node, Zone } from '../cluster/node.ts';
import type { Copy } from '../cluster/replica.ts';
import { at } from '../cluster/size.ts';
import { formatQuantity, fromGrains } from '../contract/quantity.ts';

const A_PAGE = { zones: 12, nodes: 12, replicas: 16, replicasOfChosenNode: 1000 };

type NodeState = ReturnType<typeof stateOf>;

export interface Gauge {
  resource: string;
  share: number;
  used: string;
  capacity: string;
}

export interface Chip {
  replica: string;
  workload: string;
  index: number;
  /** Unless it is ready and at rest. */
  state?: string;
  primary: boolean;
}

export interface Card {
  node: string;
  state: NodeState;
  gauges: Gauge[];
  replicas: number;
  chips: Chip[];
}

export interface Paged<T> {
  /** Counted from 1. */
  page: number;
  pages: number;
  items: T[];
}

export interface ZoneView {
  zone: string;
  lost: boolean;
  nodes: number;
  down: number;
  /** Of the nodes that are up. */
  gauges: Gauge[];
  /** Every node that the search finds, with its fill in percent, if they take more than a page. */
  tiles: [node: string, state: NodeState, percent: number][];
  cards: Paged<Card>;
}

export interface Topology {
  position: number;
  time: string;
  zones: Paged<ZoneView>;
}

export interface TopologyRequest {
  /** Part of the name of a zone, a node, or a workload that it holds. */
  search?: string;
  zonesPage?: number;
  /** One zone at a time is paged through; the others show their first page. */
  zone?: string;
  page?: number;
  /** Its page is the one shown, with all its replicas. */
  node?: string;
}

const inNaturalOrder = new Intl.Collator('en', { numeric: true }).compare;
const URGENCY: NodeState[] = ['down', 'fenced', 'draining', 'drained', 'cordoned', 'up'];

function paged<T>(all: T[], size: number, wanted = 1): Paged<T> {
  const pages = Math.max(1, Math.ceil(all.length / size));
  const page = Math.min(wanted, pages);
  return { page, pages, items: all.slice((page - 1) * size, page * size) };
}

function gaugesOf({ resources }: Cluster, nodes: Node[]): Gauge[] {
  return resources.all
    .flatMap((resource, number) => {
      const used = nodes.reduce((sum, node) => sum + at(node.used, number), 0);
      const limit = nodes.reduce((sum, node) => sum + at(node.limit, number), 0);
      const text = (grains: number) => formatQuantity(resource, fromGrains(resource, grains));
      return limit > 0 ? { resource, share: used / limit, used: text(used), capacity: text(limit) } : [];
    })
    .sort((a, b) => inNaturalOrder(a.resource, b.resource));
}

function unrestOf(copy: Copy): string | undefined {
  if (copy.stale) return 'stale';
  if (copy.movingAway) return 'leaving';
  if (copy.state !== 'ready') return copy.state;
  if (copy.role === 'promoting' || copy.role === 'demoting') return copy.role;
  return copy.behind ? 'behind' : undefined;
}

function cardOf(cluster: Cluster, node: Node, isFound: (name: string) => boolean, most: number): Card {
  const rank = ({ workload, state }: Chip) => (isFound(workload) ? 0 : 2) + (state ? 0 : 1);
  const chips = [...node.copies]
    .map((copy) => ({
      replica: copy.replica.id,
      workload: copy.workload.name,
      index: copy.replica.index,
      state: unrestOf(copy),
      primary: copy.role === 'primary',
    }))
    .sort((a, b) => rank(a) - rank(b) || inNaturalOrder(a.workload, b.workload) || a.index - b.index);
  const gauges = gaugesOf(cluster, [node]);
  return { node: node.name, state: stateOf(node), gauges, replicas: chips.length, chips: chips.slice(0, most) };
}

/** The nodes of each zone that the search finds. */
function search(cluster: Cluster, isFound: ((name: string) => boolean) | undefined): [Zone, Node[]][] {
  const holders = new Set<Node>();
  for (const { name, copies } of isFound ? cluster.workloads.values() : []) {
    if (isFound?.(name)) for (const { node } of copies) holders.add(node);
  }
  return [...cluster.zones.values()].flatMap((zone): [Zone, Node[]][] => {
    const all = [...zone.nodes];
    const found = !isFound || isFound(zone.name) ? all : all.filter((node) => isFound(node.name) || holders.has(node));
    return found.length > 0 ? [[zone, found]] : [];
  });
}

export function topologyOf(cluster: Cluster, request: TopologyRequest): Topology {
  const sought = request.search?.trim().toLowerCase() ?? '';
  const isFound = (name: string) => name.toLowerCase().includes(sought);
  const lost = new Set(cluster.lostZones());

  function viewOf([zone, found]: [Zone, Node[]]): ZoneView {
    // Nodes that fit on one page keep their places while the timeline is scrubbed.
    const urgency = (state: NodeState) => (found.length > A_PAGE.nodes ? URGENCY.indexOf(state) : 0);
    const ordered = found
      .map((node) => ({ node, state: stateOf(node) }))
      .sort((a, b) => urgency(a.state) - urgency(b.state) || inNaturalOrder(a.node.name, b.node.name));
    const chosen = ordered.findIndex(({ node }) => node.name === request.node);
    const wanted = zone.name === request.zone ? request.page : Math.floor(Math.max(0, chosen) / A_PAGE.nodes) + 1;
    const { items, ...paging } = paged(ordered, A_PAGE.nodes, wanted);
    const most = (node: Node) => (node.name === request.node ? A_PAGE.replicasOfChosenNode : A_PAGE.replicas);
    const all = [...zone.nodes];
    return {
      zone: zone.name,
      lost: lost.has(zone),
      nodes: all.length,
      down: zone.down,
      gauges: gaugesOf(
        cluster,
        all.filter(({ outage }) => !outage),
      ),
      tiles:
        paging.pages > 1 ? ordered.map(({ node, state }) => [node.name, state, Math.round(node.fill() * 100)]) : [],
      cards: { ...paging, items: items.map(({ node }) => cardOf(cluster, node, isFound, most(node))) },
    };
  }

  const zones = search(cluster, sought ? isFound : undefined).sort(([a], [b]) => inNaturalOrder(a.name, b.name));
  const { items, ...paging } = paged(zones, A_PAGE.zones, request.zonesPage);
  return { position: cluster.head.position, time: cluster.head.time, zones: { ...paging, items: items.map(viewOf) } };
}
