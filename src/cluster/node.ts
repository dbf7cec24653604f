import { millis } from '../contract/duration.ts';
import type { EventData } from '../contract/events.ts';

import type { Policy } from '../contract/policy.ts';
import { Address } from './address.ts';
import type { OpenCommand } from './open-command.ts';
import type { Copy, Retry } from './replica.ts';
import { at, largestOf, minus, NOTHING, plus, same, type Vector } from './size.ts';
import type { Hold, Workload } from './workload.ts';

const LONGEST_SETTLE_MS = 3_600_000;

export interface Zone {
  readonly name: string;
  readonly nodes: Set<Node>;
  down: number;
  /** `zone.lost` was said, and has not been undone. */
  declaredLost: boolean;
}

export interface Outage {
  since: number;
  /** The position of the event that began it. */
  cause: number;
  /** Known to be powered off. */
  fenced: boolean;
  /** It went down by `zone.lost`, so `zone.restored` brings it back. */
  withZone: boolean;
  fenceRetry?: Retry;
}

export type Drain = Omit<EventData<'drain.requested'>, 'node'> & { cause: number };

/** What a snapshot keeps of a node. */
export interface NodeRecord {
  facts: EventData<'node.joined'>;
  outage: Outage | undefined;
  upSince: number;
  /** How often in a row it failed before it had settled. */
  relapses: number;
  cordoned: boolean;
  drain: Drain | undefined;
  /** The position of the last event about it. */
  changedBy: number;
}

export class Node implements NodeRecord {
  readonly name: string;
  facts: EventData<'node.joined'>;
  outage: Outage | undefined = undefined;
  upSince = 0;
  relapses = 0;
  cordoned = false;
  drain: Drain | undefined = undefined;
  changedBy = 0;

  zone: Zone;
  address: Address;
  /** Capacity after overcommit. */
  limit: Vector = NOTHING;
  overhead: Vector = NOTHING;
  readonly used: number[] = [];
  readonly #claims = new Map<Node, Vector>();
  /** Unknown after a claim has changed, until it is asked for. */
  #reserve: Vector | undefined = NOTHING;
  /** Iteration order differs between a live and a loaded state; sort before it matters. */
  readonly copies = new Set<Copy>();
  holds: Hold[] = [];
  primaries = 0;
  /** Copies and holds of exclusive workloads. */
  exclusives = 0;
  readonly scoredBy = new Set<Workload>();
  fence: OpenCommand | undefined = undefined;

  constructor(facts: EventData<'node.joined'>, zone: Zone) {
    this.name = facts.node;
    this.facts = facts;
    this.zone = zone;
    this.address = new Address(facts);
  }

  /** It may be sent commands: it is up, and no fence is about to cut its power. */
  get reachable() {
    return !this.outage && !this.fence;
  }

  /** It may be given new replicas. */
  get open() {
    return this.reachable && !this.cordoned;
  }

  get labels() {
    return this.address.labels;
  }

  domain(label: string): string | undefined {
    return this.address.domain(label);
  }

  /** What its standbys would need to take over from each other node. */
  get claims(): ReadonlyMap<Node, Vector> {
    return this.#claims;
  }

  /** The largest of the claims. */
  get reserve(): Vector {
    this.#reserve ??= largestOf(this.#claims.values());
    return this.#reserve;
  }

  stake(from: Node, grains: Vector, sign: 1 | -1) {
    const before = this.#claims.get(from);
    if (sign > 0) this.#claims.set(from, before ? plus(before, grains) : grains);
    else if (before && !same(before, grains)) this.#claims.set(from, minus(before, grains));
    else this.#claims.delete(from);
    this.#reserve = undefined;
  }

  free(resource: number) {
    return at(this.limit, resource) - at(this.used, resource);
  }

  /** How full it is in its scarcest resource. */
  fill(reserve: Vector = NOTHING): number {
    let fill = 0;
    for (let resource = 0; resource < this.limit.length; resource++) {
      const limit = at(this.limit, resource);
      if (limit > 0) fill = Math.max(fill, (at(this.used, resource) + at(reserve, resource)) / limit);
    }
    return fill;
  }

  /** When optional moves may begin to go to it. Each relapse doubles the wait. */
  settlesAt({ settle }: Policy): number {
    const usual = millis(settle);
    return this.upSince + Math.min(usual * 2 ** Math.min(this.relapses, 32), Math.max(usual, LONGEST_SETTLE_MS));
  }

  get overfilled() {
    return this.used.some((_, resource) => this.free(resource) < 0);
  }

  /** It could not promote the standbys of some other node. */
  get breachesReserve() {
    return this.reserve.some((grains, resource) => grains > 0 && grains > this.free(resource));
  }
}

/** Orders by UTF-16 code units, which no locale changes. */
export const compareText = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);
export const byName = (a: { name: string }, b: { name: string }) => compareText(a.name, b.name);
