// A batch as items in bins: the starts of one decision, and then as many of the waiting replicas as can be added.
import type { Cluster } from '../../cluster/cluster.ts';
import { byName, type Node } from '../../cluster/node.ts';
import type { OpenCommand } from '../../cluster/open-command.ts';
import { minus, plus, type Vector } from '../../cluster/size.ts';
import { reserveOf } from '../balance/imbalance.ts';
import { Destinations, wantsOnlyRoom } from '../balance/verdicts.ts';
import type { Case } from '../case.ts';
import { compareRanks } from '../choice/ranking.ts';
import { Request } from '../choice/request.ts';
import { freeOn } from '../choice/room.ts';
import type { Context } from '../context.ts';
import { amountsOf, get, resourcesOf } from '../numbers/amounts.ts';
import { Task } from '../stages/placement-order.ts';
import { Bin, type Item, Packing } from './bins.ts';

/** Changes to weigh: by the cube of the batch, up to a bound. A decision that repairs a failure waits for few. */
const WORK = { perCube: 12, least: 2000, most: 16_000_000, urgent: 200_000 };
/** Nodes that have no start of the batch, but could take one. */
const MOST_OTHER_NODES = 64;
/** Should the rules refuse the fullest packing, so many before it are offered too. */
const FALLBACKS = 4;

/** A start that goes to another node, or else a waiting replica that now has one. */
export interface Member {
  subject: Case;
  start: OpenCommand | undefined;
  node: Node;
}

class Replica implements Item {
  readonly subject: Case;
  readonly start: OpenCommand | undefined;
  readonly size: Float64Array;
  bin: Bin;
  restsUntil = 0;
  readonly #verdicts = new Map<Bin, boolean>();
  #suits: ((node: Node) => boolean) | undefined;

  constructor(subject: Case, start: OpenCommand | undefined, size: Float64Array, bin: Bin) {
    this.subject = subject;
    this.start = start;
    this.size = size;
    this.bin = bin;
  }

  get isHome() {
    return this.bin.node === this.start?.node;
  }

  #judge(): (node: Node) => boolean {
    const { survey } = this.subject;
    const destinations = this.start?.copy && new Destinations(survey, this.start.copy, false);
    if (destinations) return (node) => node === this.start?.node || destinations.mightTake(node);
    const request = new Request(survey);
    return (node) => wantsOnlyRoom(request, node);
  }

  mayEnter(bin: Bin, leaving: Item | undefined): boolean {
    this.#suits ??= this.#judge();
    const verdict = this.#verdicts.get(bin) ?? this.#suits(bin.node);
    this.#verdicts.set(bin, verdict);
    const { spec } = this.subject;
    if (!verdict || (spec.maxPerNode === null && !(this.start && spec.spread.includes('node')))) return verdict;
    // The rules saw its siblings where they began.
    const meets = (other: Item) => other instanceof Replica && other.subject === this.subject && !other.isHome;
    return !bin.items.some((other) => other !== leaving && meets(other));
  }
}

/** The waiting replicas in the order of placement. */
function inOrder(waiting: Case[], most: number): Case[] {
  const tickets = waiting.flatMap((subject) => {
    const task = new Task(subject);
    const needs = task.needs.slice(0, most).filter((need) => !need.replacing);
    return needs.map((_, ahead) => ({ subject, rank: task.rankAfter(ahead) }));
  });
  return tickets.sort((a, b) => compareRanks(a.rank, b.rank)).map(({ subject }) => subject);
}

/** False only if they cannot all fit: by volume, or by count if each were as small as the smallest. */
function mightFit(sizes: Float64Array[], rooms: Float64Array[], width: number): boolean {
  for (let i = 0; i < width; i++) {
    const least = sizes.reduce((smallest, size) => Math.min(smallest, get(size, i)), Number.POSITIVE_INFINITY);
    const sum = (all: Float64Array[], of: (amount: number) => number) => all.reduce((a, one) => a + of(get(one, i)), 0);
    if (sum(sizes, (amount) => amount) > sum(rooms, (room) => (room < least ? 0 : room))) return false;
    if (least > 0 && sum(rooms, (room) => Math.floor(room / least)) < sizes.length) return false;
  }
  return true;
}

const roomOn = (cluster: Cluster, node: Node) =>
  minus(freeOn(node), reserveOf(cluster, node)).map((grains) => Math.max(0, grains));

/** The nodes of some starts, with the room that each would have without them. */
export function roomsWithout(cluster: Cluster, starts: OpenCommand[]): Map<Node, Vector> {
  const rooms = new Map<Node, Vector>();
  for (const { node, charged } of starts.flatMap(({ copy }) => copy ?? []))
    rooms.set(node, plus(rooms.get(node) ?? roomOn(cluster, node), charged));
  return rooms;
}

export interface Batch {
  starts: OpenCommand[];
  /** By `roomsWithout`. */
  rooms: ReadonlyMap<Node, Vector>;
  waiting: Case[];
  /** Its decision also repairs a failure. */
  isUrgent: boolean;
}

/** Packings that keep every start and add waiting replicas in their order, the fullest first. */
export function pack(context: Context, { starts, waiting, isUrgent, ...batch }: Batch): Member[][] {
  const { cluster } = context;
  const rooms = new Map(batch.rooms);
  const others = [...cluster.nodes.values()].filter((node) => node.open && !rooms.has(node));
  const emptiest = others.sort((a, b) => a.fill() - b.fill() || byName(a, b)).slice(0, MOST_OTHER_NODES);
  for (const node of emptiest) rooms.set(node, roomOn(cluster, node));
  const resources = resourcesOf(cluster);
  const inAmounts = (vector: Vector) => amountsOf(vector, resources);
  const bins = new Map([...rooms].map(([node, room]) => [node, new Bin(node, inAmounts(room))]));
  const capacities = [...rooms.values()].map(inAmounts);
  const replicas = starts.flatMap((start) => {
    const bin = start.node && bins.get(start.node);
    const { copy } = start;
    return bin && copy ? new Replica(context.caseOf(copy.workload), start, inAmounts(copy.charged), bin) : [];
  });
  const next = inOrder(waiting, starts.length + 8).slice(0, 2 * starts.length + 8);
  const sizes = [...replicas.map(({ size }) => size), ...next.map(({ workload }) => inAmounts(workload.size.grains))];
  const typical = new Float64Array(
    resources.map((_, i) => sizes.reduce((sum, size) => sum + get(size, i), 0) / sizes.length),
  );
  const packing = new Packing([...bins.values()], typical);
  for (const replica of replicas) packing.add(replica, replica.bin);

  const limit = Math.min(
    isUrgent ? WORK.urgent : WORK.most,
    WORK.least + WORK.perCube * sizes.length * sizes.length * sizes.length,
  );
  const found: Member[][] = [];
  const [anywhere] = bins.values();
  if (!anywhere) return found;
  for (const subject of next) {
    const replica = new Replica(subject, undefined, inAmounts(subject.workload.size.grains), anywhere);
    const all = [...replicas, replica].map(({ size }) => size);
    const bin = mightFit(all, capacities, resources.length) ? packing.bestFor(replica) : undefined;
    if (!bin) continue;
    replicas.push(replica);
    packing.add(replica, bin);
    if (!packing.settle(limit)) break;
    found.push(
      replicas
        .filter((one) => !one.isHome)
        .map((one) => ({ subject: one.subject, start: one.start, node: one.bin.node })),
    );
  }
  return found.slice(-FALLBACKS).reverse();
}
