// What a name that someone typed stands for.
import type { Cluster } from '../../cluster/cluster.ts';
import { InputError } from '../../contract/errors.ts';
import { quote, unknownName } from '../../contract/fields.ts';

export const KINDS = ['workload', 'replica', 'node'] as const;
export type Kind = (typeof KINDS)[number];

export interface Named {
  kind: Kind;
  name: string;
}

/** A replica named as in `web/0`. */
export interface Indexed {
  workload: string;
  index: number;
}

/** A name that the state does not know. It may be of something that is gone. */
export interface Absent {
  name: string;
  kinds: readonly Kind[];
  indexed: Indexed | undefined;
  /** What to say if the history does not know it either. */
  unknown: string;
}

export type Sought = Named | Absent;

/** Finding the nearest name among more would cost more than the answer is worth. */
const SUGGEST_AMONG = 20_000;

const namesOf = (cluster: Cluster, kind: Kind) => cluster[`${kind}s`];

function asIndexed(name: string): Indexed | undefined {
  const [, workload, index] = /^(.+)\/(\d+)$/.exec(name) ?? [];
  return workload === undefined ? undefined : { workload, index: Number(index) };
}

export const ambiguous = (name: string, found: Named[]) =>
  new InputError(`${quote(name)} names a ${found.map(({ kind }) => kind).join(' and a ')}; say which kind you mean`);

function unknownAmong(cluster: Cluster, name: string, kinds: readonly Kind[]): string {
  const known = kinds.flatMap((kind) => {
    const names = [...namesOf(cluster, kind).keys()].slice(0, SUGGEST_AMONG);
    // A snapshot keeps the order of the others, but not that of replicas.
    return kind === 'replica' ? names.sort() : names;
  });
  return unknownName(kinds.length > 1 ? 'workload, replica or node' : kinds.join(), name, known);
}

export function lookUp(cluster: Cluster, name: string, kinds: readonly Kind[]): Sought {
  const found = kinds.filter((kind) => namesOf(cluster, kind).has(name)).map((kind) => ({ kind, name }));
  if (found.length > 1) throw ambiguous(name, found);
  if (found[0]) return found[0];
  const indexed = kinds.includes('replica') ? asIndexed(name) : undefined;
  const workload = indexed && cluster.workloads.get(indexed.workload);
  if (!workload) return { name, kinds, indexed, unknown: unknownAmong(cluster, name, kinds) };
  const replicas = [...workload.copies].map(({ replica }) => replica);
  const holder = replicas.find(({ index }) => index === indexed.index);
  if (holder) return { kind: 'replica', name: holder.id };
  const present = new Set(replicas.map(({ index }) => `${workload.name}/${index}`));
  return { name, kinds, indexed, unknown: unknownName('replica', name, present) };
}
