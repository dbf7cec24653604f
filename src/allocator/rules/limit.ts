import type { Node } from '../../cluster/node.ts';
import { Tally } from '../choice/tally.ts';
import type { Meaning, RuleKind, Situation } from './rule.ts';

export function atMost(most: number, per: string): Meaning {
  // On one node, a copy that is on its way out takes a place until it has gone.
  const held = (node: Node, { census, moment }: Situation) =>
    per === 'node' && moment === 'arriving' ? census.present(node) : census.count(per, node);
  return {
    per,
    holds: (node, situation) => held(node, situation) < most,
    detail: (node, situation) => `its ${per} has ${held(node, situation)} of at most ${most}`,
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
export const limit: RuleKind<'limit'> = (spec) => atMost(spec.limit, spec.per);
