import { domainOf, Tally } from '../choice/tally.ts';
import { perSite, type RuleKind } from './rule.ts';

/** The node is in the domain of this workload's other replicas; if they are scattered, of most of them. */
export const together: RuleKind = (spec) => {
  if (!('together' in spec)) return undefined;
  const { together: per } = spec;
  const home = perSite(({ census }) => census.fullest(per));

  return {
    per,
    holds: (node, site) => (home(site) ?? domainOf(node, per)) === domainOf(node, per),
    only(site) {
      const domain = home(site);
      return domain === undefined ? undefined : [domain];
    },
    detail: (node, site) => `is in ${per} ${node.domain(per) ?? '(none)'}, and the others in ${home(site) || '(none)'}`,
    offenders(copies) {
      const tally = new Tally(copies.map((copy) => copy.node));
      const most = copies.reduce((count, { node }) => Math.max(count, tally.count(per, node)), 0);
      const anchor = copies.find(({ node }) => tally.count(per, node) === most);
      return copies.filter(({ node }) => anchor && domainOf(node, per) !== domainOf(anchor.node, per));
    },
  };
};
