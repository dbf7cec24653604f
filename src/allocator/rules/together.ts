import { domainOf, Tally } from '../choice/tally.ts';
import { perSituation, type RuleKind } from './rule.ts';

/** The node is in the domain of this workload's other replicas; if they are scattered, of most of them. */
export const together: RuleKind<'together'> = ({ together: per }) => {
  const home = perSituation(({ census }) => census.fullest(per));

  return {
    per,
    holds: (node, situation) => (home(situation) ?? domainOf(node, per)) === domainOf(node, per),
    only(situation) {
      const domain = home(situation);
      return domain === undefined ? undefined : [domain];
    },
    detail: (node, situation) =>
      `is in ${per} ${node.domain(per) ?? '(none)'}, and the others in ${home(situation) || '(none)'}`,
    offenders(copies) {
      const tally = new Tally(copies.map((copy) => copy.node));
      const most = copies.reduce((count, { node }) => Math.max(count, tally.count(per, node)), 0);
      const anchor = copies.find(({ node }) => tally.count(per, node) === most);
      return copies.filter(({ node }) => anchor && domainOf(node, per) !== domainOf(anchor.node, per));
    },
  };
};
