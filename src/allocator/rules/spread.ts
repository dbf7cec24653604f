import { perSituation, type RuleKind } from './rule.ts';

/** No domain gets more than `maxSkew` ahead of another. An empty one counts only if it has a usable node. */
export const spread: RuleKind<'spread'> = ({ spread: per, maxSkew }, { context }) => {
  const emptiest = perSituation(({ census, couldTake }) => {
    const someAreEmpty = census.domains(per) < context.index.domains.count(per);
    return someAreEmpty && couldTake((node) => census.count(per, node) === 0) ? 0 : census.least(per);
  });

  return {
    per,
    holds(node, situation) {
      const count = situation.census.count(per, node) + 1;
      return count <= maxSkew || count - emptiest(situation) <= maxSkew;
    },
    detail: (node, situation) =>
      `its ${per} has ${situation.census.count(per, node)}, and the emptiest has ${emptiest(situation)}`,
    // Skew is mended by moves that have a place to go to, never by calling a replica unwanted.
    offenders: () => [],
  };
};
