// The needs of a workload whose `replicas` is "all".
import { byName, type Node } from '../../cluster/node.ts';
import { Request } from '../choice/request.ts';
import { mayReturn, takeBack } from './quotas.ts';
import type { Members, Need, Survey } from './survey.ts';

export function coverEveryNode(survey: Survey, { good, unwanted }: Members) {
  const { subject } = survey;
  const { workload, context } = subject;
  survey.kept = good;
  for (const departure of unwanted) {
    // Such a replica has no other place, so it is stopped only where it may not be at all.
    if (departure.motive.reason === 'replica-failed' || departure.motive.reason === 'requested')
      good.push(departure.copy);
    else survey.departures.push({ ...departure, stage: 'spare' });
  }
  for (const copy of survey.ending) if (mayReturn(copy, survey)) takeBack(copy, survey);

  const request = new Request(survey);
  context.watches.statuses(subject);
  if (request.rules.live.some((rule) => !('with' in rule.spec))) context.watches.anything(subject);
  const { census } = request.situation;
  const isTaken = (node: Node) => census.present(node) > 0;
  const isAllowed = (node: Node) => !request.brokenRule(node, false) && !request.brokenRule(node, true);
  survey.needs = [...request.view.leaves.keys()]
    .filter((node) => !isTaken(node) && node.open && isAllowed(node))
    .sort(byName)
    .map(
      (node): Need => ({
        motive: { reason: 'missing', causes: [Math.max(workload.changedBy, node.changedBy)] },
        group: 0,
        failure: false,
        node,
      }),
    );
  survey.wanted = good.length + survey.quiet.count + survey.revive.length + survey.needs.length;
}
