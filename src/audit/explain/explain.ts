// Why a workload or a replica is as it is. Every answer comes from the code that decides.
import type { Allocator } from '../../allocator/allocator.ts';
import { firstPlace, requestsFor } from '../../allocator/choice/placing.ts';
import type { Request } from '../../allocator/choice/request.ts';
import { Trial } from '../../allocator/choice/trial.ts';
import type { Survey } from '../../allocator/needs/survey.ts';
import { requestsOf } from '../../allocator/stages/attempts.ts';
import { strandedOf, whyWaiting } from '../../allocator/stages/hindrances.ts';
import { requestsToLeave } from '../../allocator/stages/leaving.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { nextHead } from '../../cluster/evolve.ts';
import { byIndex, type Copy } from '../../cluster/replica.ts';
import type { Workload } from '../../cluster/workload.ts';
import type { Explanation, Options } from '../../contract/api/explanation.ts';
import { NotFound } from '../../contract/errors.ts';
import { quote, unknownName } from '../../contract/fields.ts';
import { because, describeCommand, HINDERED_BY } from '../../contract/sentences.ts';
import { optionsFor } from './options.ts';

export const DEFAULT_LIMIT = 10;

export interface Question {
  /** A workload, a replica's id, or a workload and an index as in `web/0`. */
  name: string;
  limit?: number;
  /** Decide on until the command with this sequence is next, to see the choice as it was then. This changes the state. */
  before?: number;
}

const current = (copies: Copy[]) => copies.find((copy) => !copy.ending && !copy.movingAway) ?? copies[0];
const nameOf = ({ workload, replica }: Copy) => `${workload.name}/${replica.index}`;

function find({ workloads, replicas }: Cluster, name: string): { workload: Workload; copy?: Copy } {
  const whole = workloads.get(name);
  if (whole) return { workload: whole };
  const [, owner = '', index] = /^(.*)\/(\d+)$/.exec(name) ?? [];
  const siblings = [...(workloads.get(owner)?.copies ?? [])].sort(byIndex);
  const copy = current(replicas.get(name)?.copies ?? siblings.filter(({ replica }) => replica.index === Number(index)));
  if (copy) return { workload: copy.workload, copy };
  if (!workloads.has(owner)) throw new NotFound(unknownName('workload or replica', name, workloads.keys()));
  const indexes = [...new Set(siblings.map(({ replica }) => replica.index))].slice(0, 20);
  throw new NotFound(`${quote(owner)} has no replica ${index}; it has ${indexes.join(', ') || 'none'}`);
}

function outlook(copy: Copy, survey: Survey): string {
  const { command } = copy.replica;
  const departure = survey.departureOf(copy);
  const absence = survey.absent?.get(copy);
  if (command && copy.busy)
    return `awaits "${describeCommand(command.issued)}": ${because(command.issued.data.reason)}`;
  if (absence) return `waited for: ${HINDERED_BY[absence]}`;
  if (copy.ending) return `to be stopped: ${because(copy.leaving?.reason ?? 'stale')}`;
  if (departure) return `to leave: ${because(departure.motive.reason)}`;
  if (!survey.counts(copy)) return copy.successor ? `being replaced on ${copy.successor.node.name}` : 'lost';
  return copy.serving ? 'stays' : 'to be started again in place';
}

function verdictOn({ subject: { workload }, serving, wanted }: Survey): string[] {
  const { name, waiting, blocked, deployed, fault } = workload;
  const since = (notice: { since: number; position: number }) =>
    `since ${new Date(notice.since).toISOString()} (position ${notice.position})`;
  const has = deployed ? `${name} has ${serving} of ${wanted} replicas ready` : `${name} is undeployed`;
  return [
    waiting ? `${has}, waiting ${since(waiting)}: ${HINDERED_BY[waiting.reason]}.` : `${has}.`,
    ...(blocked ? [`${blocked.blocked} cannot leave, ${since(blocked)}: ${HINDERED_BY[blocked.reason]}.`] : []),
    ...workload.holds.map(({ node }) => `Room is being made for one on ${node.name}.`),
    ...(fault ? [`The allocator failed on it, and leaves it alone until its next deploy: ${fault}`] : []),
  ];
}

function verdictOnCopy(copy: Copy, survey: Survey): string {
  const { placedAt, placedFor, node, replica } = copy;
  const how = placedFor
    ? `placed at position ${placedAt} because ${because(placedFor)}`
    : `adopted at position ${placedAt}`;
  return `${nameOf(copy)} (${replica.id}) is on ${node.name}, ${how}. Now: ${outlook(copy, survey)}.`;
}

/** Of the ways to ask, the one that the allocator would act on, or else the last that it tries. */
const decisive = (requests: Request[]) => firstPlace(requests)?.request ?? requests.at(-1);

function optionsOfCopy(copy: Copy, survey: Survey, limit: number): Options | undefined {
  const need = survey.needs.find(({ replacing }) => replacing === copy);
  if (need || survey.departureOf(copy)?.stage === 'needs-place') {
    const request = decisive(need ? requestsOf(survey, need) : requestsToLeave(survey, copy));
    return request && optionsFor(request, `a new place for ${nameOf(copy)}`, limit);
  }
  if (!survey.counts(copy)) return undefined;
  // Its own node competes too, as if the replica were not on it.
  const tally = survey.tally.copy();
  tally.remove(copy.node);
  return Trial.run(survey.subject.context, (trial) => {
    trial.lift(copy);
    const request = requestsFor(survey, { tally }).at(-1);
    return request && optionsFor(request, `${nameOf(copy)}, if it were placed anew`, limit);
  });
}

function optionsOfWorkload(survey: Survey, limit: number): Options | undefined {
  const { name, deployed } = survey.subject.workload;
  const found = whyWaiting(survey, (request) => optionsFor(request, `the next replica of ${name}`, limit));
  if (typeof found === 'object' && found.evidence) return found.evidence;
  const [need] = survey.needs;
  const leaving = need
    ? undefined
    : (strandedOf(survey).find(({ request }) => request) ??
      survey.departures.find(({ stage }) => stage === 'needs-place'));
  if (leaving) return optionsOfCopy(leaving.copy, survey, limit);
  const request = deployed ? decisive(need ? requestsOf(survey, need) : requestsFor(survey, {})) : undefined;
  return request && optionsFor(request, need ? `the next replica of ${name}` : `one more replica of ${name}`, limit);
}

export function explain(allocator: Allocator, { name, limit = DEFAULT_LIMIT, before }: Question): Explanation {
  const { cluster } = allocator.context;
  if (before !== undefined) allocator.decide(nextHead(cluster, cluster.head.time), before);
  const { workload, copy } = find(cluster, name);
  const { survey } = allocator.context.caseOf(workload);
  const copies = copy
    ? copy.replica.copies
    : [...workload.copies].sort((a, b) => Number(a.serving) - Number(b.serving) || byIndex(a, b));
  return {
    cluster: cluster.name,
    position: cluster.head.position,
    time: cluster.head.time,
    workload: workload.name,
    replica: copy?.replica.id,
    verdict: [...(copy ? [verdictOnCopy(copy, survey)] : []), ...verdictOn(survey)],
    wanted: survey.wanted,
    ready: survey.serving,
    replicas: copies.slice(0, limit).map((one) => ({
      replica: one.replica.id,
      index: one.replica.index,
      node: one.node.name,
      state: one.node.outage ? 'unreachable' : one.state,
      role: one.role,
      placed: { position: one.placedAt, sequence: one.placedBy || undefined, reason: one.placedFor ?? 'adopted' },
      outlook: outlook(one, survey),
    })),
    omittedReplicas: Math.max(0, copies.length - limit),
    options: copy ? optionsOfCopy(copy, survey, limit) : optionsOfWorkload(survey, limit),
  };
}
