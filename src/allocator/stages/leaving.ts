// How a running replica asks for another node, and goes there.
import type { Copy } from '../../cluster/replica.ts';
import { place, requestsFor } from '../choice/placing.ts';
import type { Request } from '../choice/request.ts';
import type { Draft } from '../draft.ts';
import type { Survey } from '../needs/survey.ts';
import { type Arrival, demote, type Purpose } from '../orders.ts';
import { Contest } from '../roles/contest.ts';

export function requestsToLeave(survey: Survey, copy: Copy): Request[] {
  const { nodes } = survey.subject.context.cluster;
  return requestsFor(survey, { replacing: copy, node: nodes.get(copy.request?.to ?? '') });
}

/** Whether the nodes that would do for one leaving copy are those that would do for another. */
export const leavesLikeAny = ({ subject, zoneLoss }: Survey, copy: Copy) =>
  !copy.request?.to &&
  copy.role === 'standby' &&
  !zoneLoss &&
  copy.replica.copies.length === 1 &&
  subject.rules.both.live.length === 0 &&
  subject.spec.primaries === 0;

/** Sends a replica to a node. A stateless primary is demoted first, and moves once that is answered. */
export function relocate(draft: Draft, survey: Survey, copy: Copy, arrival: Arrival, purpose: Purpose) {
  if (copy.role === 'standby' || copy.workload.spec.stateful)
    return place(draft, survey, arrival, purpose, { replacing: copy });
  const heir = new Contest(survey).successors(copy).find((other) => other.serving && !other.busy);
  demote(draft, copy, purpose, heir);
}
