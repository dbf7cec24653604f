// Finds other workloads' replicas near a node, for `with` and `apart`.
import type { Node } from '../../cluster/node.ts';
import type { Copy } from '../../cluster/replica.ts';
import type { Workload } from '../../cluster/workload.ts';
import { domainOf } from '../choice/tally.ts';
import type { Selector } from './relations.ts';
import { perSituation, type Situation } from './rule.ts';

/** It is there, and is not about to be somewhere else. */
export const isStaying = (copy: Copy) => !copy.ending && !copy.successor;

/** A copy that is lifted for a trial is still listed by its workload. */
export const isSeated = (copy: Copy) => copy.node.copies.has(copy);

export interface Neighbours {
  /** Whether the node's domain has one. */
  near(node: Node, situation: Situation): boolean;
  /** The domains that have one. */
  domains(situation: Situation): Set<string>;
}

export function neighbours(
  others: Selector,
  per: string,
  counts: (copy: Copy, situation: Situation) => boolean,
  { holdsCount }: { holdsCount: boolean },
): Neighbours {
  const isOther = (workload: Workload, situation: Situation) =>
    workload !== situation.subject.workload && others.members.has(workload);
  const holdsMatter = (situation: Situation) => holdsCount && situation.moment === 'arriving';

  const hosts = (situation: Situation) =>
    [...others.members]
      .filter((workload) => isOther(workload, situation))
      .flatMap(({ copies, holds }) => [
        ...[...copies].filter((copy) => isSeated(copy) && counts(copy, situation)),
        ...(holdsMatter(situation) ? holds : []),
      ])
      .map(({ node }) => node);
  const domains = perSituation((situation) => new Set(hosts(situation).map((node) => domainOf(node, per))));

  function near(node: Node, situation: Situation) {
    if (per !== 'node') return domains(situation).has(domainOf(node, per));
    for (const copy of node.copies) if (isOther(copy.workload, situation) && counts(copy, situation)) return true;
    return holdsMatter(situation) && node.holds.some(({ workload }) => isOther(workload, situation));
  }

  return { near, domains };
}
