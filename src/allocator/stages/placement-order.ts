import { compareText } from '../../cluster/node.ts';
import { isBytes } from '../../contract/quantity.ts';
import type { Case } from '../case.ts';
import { compareRanks, type Rank } from '../choice/ranking.ts';
import type { Need, Survey } from '../needs/survey.ts';
import { judgesEachAlone } from '../needs/surveyor.ts';
import { isApart } from '../rules/relations.ts';
import { upkeep } from './upkeep.ts';

/** For telling larger from smaller, a core counts as much as 4Gi of memory or 64Gi of disk. */
const BYTES_PER_CORE = { memory: 2 ** 32, disk: 2 ** 36 };

function bulkOf({ spec }: Case): number {
  const amounts = [
    ...Object.entries(spec.resources),
    ...Object.entries(spec.primaries > 0 ? spec.primaryResources : {}),
  ];
  return amounts.reduce(
    (sum, [name, amount]) =>
      sum + (isBytes(name) ? amount / BYTES_PER_CORE[name === 'disk' ? 'disk' : 'memory'] : amount),
    0,
  );
}

/** One workload's replicas that are to be placed, and where the next stands among all. */
export class Task {
  readonly subject: Case;
  readonly survey: Survey;
  readonly needs: Need[];
  /**
   * Placing its replicas gives the earlier stages nothing to do, so the task can go on from one decision to the next.
   * In a large batch each places one replica a decision, and would else be surveyed again for every one.
   */
  readonly isSelfContained: boolean;
  /** How many of the needs have had their turn. */
  done = 0;
  rank: Rank = [];
  readonly #bulk: number;

  constructor(subject: Case) {
    this.subject = subject;
    this.survey = subject.survey;
    this.needs = this.survey.placeable;
    this.isSelfContained = judgesEachAlone(subject) && !upkeep.concerns(subject);
    this.#bulk = bulkOf(subject);
    this.rerank();
  }

  /**
   * Higher priority first; then every first replica, every second one, and the rest by the lowest ready share; then
   * larger before smaller. While a zone is lost, first replicas come before any priority.
   */
  rankAfter(placed: number): Rank {
    const { spec, context, mentions } = this.subject;
    const { tally, idle, wanted } = this.survey;
    const running = tally.total - idle + placed;
    const firstsLead = context.lostZones.length > 0 && context.cluster.policy.zoneLoss === 'tiered';
    const givesWay = Number(mentions.some(isApart));
    return [
      Number(firstsLead && running > 0),
      -spec.priority,
      Math.min(running, 2),
      running < 2 ? 0 : running / wanted,
      givesWay,
      -this.#bulk,
    ];
  }

  rerank() {
    this.rank = this.rankAfter(0);
  }
}

/** A workload's place in line. It is void unless its task has this very rank. */
export interface Ticket {
  subject: Case;
  rank: Rank;
  /** The workload's, which is at hand here since most ranks tie. */
  name: string;
}

export const ticketOf = ({ subject, rank }: Task): Ticket => ({ subject, rank, name: subject.workload.name });

export const compareTickets = (a: Ticket, b: Ticket) => compareRanks(a.rank, b.rank) || compareText(a.name, b.name);
