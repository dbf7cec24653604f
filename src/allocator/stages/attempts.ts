// Whether a workload's next replicas can be placed, asked alike by placing them and by saying why they wait.
import { firstPlace, requestsFor } from '../choice/placing.ts';
import type { Request } from '../choice/request.ts';
import type { Tally } from '../choice/tally.ts';
import { Trial } from '../choice/trial.ts';
import type { Need, Survey } from '../needs/survey.ts';
import type { Arrival } from '../orders.ts';

export const requestsOf = (survey: Survey, { replacing, failure, node }: Need, tally?: Tally) =>
  requestsFor(survey, { replacing, failure, node, tally });

/** An atomic workload's new replicas start together. Those that replace lost ones do not wait for them. */
export const isGang = ({ subject }: Survey, need: Need) => subject.spec.atomic && !need.failure;

/** Places all the needs on trial. If one finds no node, `stuck` is asked about it while the others are still there. */
export function tryTogether<T>(
  survey: Survey,
  needs: Need[],
  stuck: (requests: Request[]) => T,
): { arrivals: Arrival[] } | { stuck: T } {
  const { context, workload } = survey.subject;
  const tally = survey.tally.copy();
  return Trial.run(context, (trial) => {
    for (const hold of workload.holds) trial.liftHold(hold);
    const arrivals: Arrival[] = [];
    for (const need of needs) {
      const requests = requestsOf(survey, need, tally);
      const arrival = firstPlace(requests)?.arrival;
      if (!arrival) return { stuck: stuck(requests) };
      trial.place(workload, arrival.node, arrival.heir);
      tally.add(arrival.node);
      arrivals.push(arrival);
    }
    return { arrivals };
  });
}
