import type { Copy } from '../../cluster/replica.ts';
import { isStaying, neighbours } from './neighbours.ts';
import type { RuleKind, Situation } from './rule.ts';

/** The node, or its domain, holds a replica of the other workload. The one with the rule follows. */
export const beside: RuleKind<'with'> = (spec, { context, spec: own }) => {
  const { role, per } = spec;
  const others = context.relations.selector(spec.with);

  function counts(copy: Copy, { moment }: Situation) {
    // A primary that is being replaced is the primary until it hands over.
    if (role === 'primary' ? copy.ending : !isStaying(copy)) return false;
    if (moment === 'resting') return !role || (role === 'primary' ? copy.leads : copy.role === 'standby');
    if (role && (copy.role !== role || copy.heir)) return false;
    if (own.after.includes(copy.workload.name)) return copy.serving;
    return copy.node.reachable && copy.state !== 'halted';
  }

  const { near, domains } = neighbours(others, per, counts, { holdsCount: false });
  return {
    per,
    others,
    holds: (node, situation) => node.domain(per) !== undefined && near(node, situation),
    only: (situation) => [...domains(situation)],
    detail: () => `its ${per} has no ${role ?? 'replica'} of ${others.name}`,
  };
};
