import type { Node } from '../../cluster/node.ts';
import { Tally } from '../choice/tally.ts';
import type { Meaning, RuleKind, Site } from './rule.ts';

export function atMost(most: number, per: string): Meaning {
  // On one node, a copy that is on its way out takes a place until it has gone.
  const held = (node: Node, { census, moment }: Site) =>
    census.count(per, node) + (per === 'node' && moment === 'arriving' ? census.lingering(node) : 0);
  return {
    per,
    holds: (node, site) => held(node, site) < most,
    detail: (node, site) => `its ${per} has ${held(node, site)} of at most ${most}`,
    offenders(copies) {
      const kept = new Tally();
      return copies.filter(({ node }) => {
        if (kept.count(per, node) >= most) return true;
        kept.add(node);
        return false;
      });
    },
  };
}

/** The node's domain would hold at most so many of this workload. */
export const limit: RuleKind = (spec) => ('limit' in spec ? atMost(spec.limit, spec.per) : undefined);
