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

/** Finding the nearest name among more would cost more than the answer is worth. */
const SUGGEST_AMONG = 20_000;

const namesOf = (cluster: Cluster, kind: Kind) => cluster[`${kind}s`];

/** `web/0` is the replica of `web` that has index 0 at present. */
function byIndex({ workloads }: Cluster, name: string): Named | undefined {
  const [, workload = '', index] = /^(.+)\/(\d+)$/.exec(name) ?? [];
  const copy = [...(workloads.get(workload)?.copies ?? [])].find(({ replica }) => `${replica.index}` === index);
  return copy && { kind: 'replica', name: copy.replica.id };
}

export const ambiguous = (name: string, found: Named[]) =>
  new InputError(`${quote(name)} names a ${found.map(({ kind }) => kind).join(' and a ')}; say which kind you mean`);

/**
 * What the name stands for in this state, if anything. Otherwise it may be something that is gone, and `unknown` is
 * what to say if the history does not know it either.
 */
export function lookUp(cluster: Cluster, name: string, kinds: readonly Kind[]): Named | { unknown: string } {
  const found = kinds.filter((kind) => namesOf(cluster, kind).has(name)).map((kind) => ({ kind, name }));
  if (found.length > 1) throw ambiguous(name, found);
  const present = found[0] ?? (kinds.includes('replica') ? byIndex(cluster, name) : undefined);
  if (present) return present;
  const workload = cluster.workloads.get(name.replace(/\/\d+$/, ''));
  if (workload && kinds.includes('replica')) {
    const indexed = new Set([...workload.copies].map(({ replica }) => `${workload.name}/${replica.index}`));
    return { unknown: unknownName('replica', name, indexed) };
  }
  const known = kinds.flatMap((kind) => {
    const names = [...namesOf(cluster, kind).keys()].slice(0, SUGGEST_AMONG);
    // A snapshot keeps the order of the others, but not that of replicas.
    return kind === 'replica' ? names.sort() : names;
  });
  return { unknown: unknownName(kinds.length > 1 ? 'workload, replica or node' : kinds.join(), name, known) };
}
