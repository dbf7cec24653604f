import type { Copy } from '../../cluster/replica.ts';
import { isStaying, neighbours } from './neighbours.ts';
import type { RuleKind, Situation } from './rule.ts';

/** The node, or its domain, holds no replica of the other workload. */
export const apart: RuleKind<'apart'> = (spec, { context }) => {
  const { role, per } = spec;
  const others = context.relations.selector(spec.apart);

  // An arrival waits until the other has gone. Of two that are there, one stays once the other is on its way.
  function counts(copy: Copy, { moment }: Situation) {
    if (moment === 'resting' && (copy.node.outage || !isStaying(copy))) return false;
    if (role !== 'primary') return !role || copy.role === 'standby';
    return moment === 'resting'
      ? copy.role === 'primary' || copy.role === 'promoting'
      : copy.role !== 'standby' || copy.heir;
  }

  const { near } = neighbours(others, per, counts, { holdsCount: role !== 'primary' });
  return {
    per,
    others,
    holds: (node, situation) => !near(node, situation),
    detail: () => `its ${per} has a ${role ?? 'replica'} of ${others.name}`,
  };
};
