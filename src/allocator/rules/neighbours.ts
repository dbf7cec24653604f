// Finds other workloads' replicas near a node, for `with` and `apart`.
import type { Node } from '../../cluster/node.ts';
import type { Copy } from '../../cluster/replica.ts';
import type { Workload } from '../../cluster/workload.ts';
import { domainOf } from '../choice/tally.ts';
import type { Selector } from './relations.ts';
import { perSite, type Site } from './rule.ts';

/** It is there, and is not about to be somewhere else. */
export const isStaying = (copy: Copy) => !copy.ending && !copy.successor;

/** A copy that is lifted for a trial is still listed by its workload. */
export const isSeated = (copy: Copy) => copy.node.copies.has(copy);

export interface Neighbours {
  /** Whether the node's domain has one. */
  near(node: Node, site: Site): boolean;
  /** The domains that have one. */
  domains(site: Site): Set<string>;
}

export function neighbours(
  others: Selector,
  per: string,
  counts: (copy: Copy, site: Site) => boolean,
  { holdsCount }: { holdsCount: boolean },
): Neighbours {
  const isOther = (workload: Workload, site: Site) =>
    workload !== site.subject.workload && others.members.has(workload);
  const holdsMatter = (site: Site) => holdsCount && site.moment === 'arriving';

  const hosts = (site: Site) =>
    [...others.members]
      .filter((workload) => isOther(workload, site))
      .flatMap(({ copies, holds }) => [
        ...[...copies].filter((copy) => isSeated(copy) && counts(copy, site)),
        ...(holdsMatter(site) ? holds : []),
      ])
      .map(({ node }) => node);
  const domains = perSite((site) => new Set(hosts(site).map((node) => domainOf(node, per))));

  function near(node: Node, site: Site) {
    if (per !== 'node') return domains(site).has(domainOf(node, per));
    for (const copy of node.copies) if (isOther(copy.workload, site) && counts(copy, site)) return true;
    return holdsMatter(site) && node.holds.some(({ workload }) => isOther(workload, site));
  }

  return { near, domains };
}
