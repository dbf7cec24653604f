import { perSite, type RuleKind } from './rule.ts';

/** No domain gets more than `maxSkew` ahead of another. An empty one counts only if it has a usable node. */
export const spread: RuleKind = (spec, { context }) => {
  if (!('spread' in spec)) return undefined;
  const { spread: per, maxSkew } = spec;

  const emptiest = perSite(({ census, couldTake }) => {
    const someAreEmpty = census.domains(per) < context.index.domains.count(per);
    return someAreEmpty && couldTake((node) => census.count(per, node) === 0) ? 0 : census.least(per);
  });

  return {
    per,
    holds(node, site) {
      const count = site.census.count(per, node) + 1;
      return count <= maxSkew || count - emptiest(site) <= maxSkew;
    },
    detail: (node, site) => `its ${per} has ${site.census.count(per, node)}, and the emptiest has ${emptiest(site)}`,
    // Skew is mended by moves that have a place to go to, never by calling a replica unwanted.
    offenders: () => [],
  };
};
