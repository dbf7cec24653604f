import { fromGrains, type Resources, toGrains } from '../contract/quantity.ts';

import { remembering } from '../contract/remembering.ts';

/** Whole grains by resource number. A place past the end holds 0. */
export type Vector = readonly number[];

/** An amount of resources, both as the contract spells it and as a vector to compute with. */
export interface Size {
  readonly plain: Resources;
  readonly grains: Vector;
}

export const NOTHING: Vector = [];

export const at = (vector: Vector, resource: number) => (resource < vector.length ? (vector[resource] ?? 0) : 0);
export const isNothing = (vector: Vector) => vector.every((grains) => grains === 0);

function combine(a: Vector, b: Vector, join: (x: number, y: number) => number): number[] {
  const result = [];
  for (let i = 0; i < a.length || i < b.length; i++) result.push(join(at(a, i), at(b, i)));
  return result;
}

export const plus = (a: Vector, b: Vector) => (b.length === 0 ? a : combine(a, b, (x, y) => x + y));
export const minus = (a: Vector, b: Vector) => (b.length === 0 ? a : combine(a, b, (x, y) => x - y));
export const largest = (a: Vector, b: Vector) => combine(a, b, Math.max);
export const smallest = (a: Vector, b: Vector) => combine(a, b, Math.min);

export function largestOf(vectors: Iterable<Vector>): Vector {
  const most: number[] = [];
  for (const vector of vectors) for (let i = 0; i < vector.length; i++) most[i] = Math.max(at(most, i), at(vector, i));
  return most;
}

/** Whether `room` has enough of every resource that `wanted` takes. */
export function fitsIn(wanted: Vector, room: Vector): boolean {
  for (let i = 0; i < wanted.length; i++) {
    const grains = at(wanted, i);
    if (grains > 0 && grains > at(room, i)) return false;
  }
  return true;
}

export const same = (a: Vector, b: Vector) => a === b || (fitsIn(a, b) && fitsIn(b, a));

/** Workloads and nodes come in few sizes. One vector for each stays in the processor's cache, where thousands would not. */
export const shared = (vector: Vector) => vectorSpelt(vector.join());
const vectorSpelt = remembering((text): Vector => JSON.parse(`[${text}]`));

/** Numbers a cluster's resources in the order of first sight. No decision may depend on that order. */
export class ResourceNames {
  readonly all: string[] = [];

  numberOf(name: string): number {
    const known = this.all.indexOf(name);
    return known >= 0 ? known : this.all.push(name) - 1;
  }

  sizeOf(plain: Resources): Size {
    const grains: number[] = [];
    for (const name in plain) {
      const resource = this.numberOf(name);
      while (grains.length <= resource) grains.push(0);
      grains[resource] = toGrains(name, plain[name] ?? 0);
    }
    return { plain, grains: shared(grains) };
  }

  /** The resources of which a vector has some, by name. */
  plainOf(vector: Vector): Resources {
    const amounts = this.all.map((name, resource) => [name, fromGrains(name, at(vector, resource))] as const);
    return Object.fromEntries(amounts.filter(([, amount]) => amount !== 0).sort(([a], [b]) => (a < b ? -1 : 1)));
  }
}
