// Sets a workload's members against the count that each of its groups should have.

import { addsReplica } from '../../cluster/open-command.ts';
import { byIndex, type Copy, type Motive } from '../../cluster/replica.ts';
import { same } from '../../cluster/size.ts';
import type { Workload } from '../../cluster/workload.ts';
import { Census } from '../choice/tally.ts';
import { Situation } from '../rules/rule.ts';
import { lossOf, needsStart } from './condition.ts';
import { keepOrder } from './keep-order.ts';
import type { Members, Need, Survey } from './survey.ts';

/** The group that a copy is in, or is being put in. */
function groupOf({ group, replica: { command } }: Copy): number {
  return command?.issued.type === 'update' && !command.stalled ? command.issued.data.group : group;
}

export function quotaOf({ wanted, subject }: Survey, group: number): number {
  const { groups } = subject.spec;
  return group < groups ? Math.floor((wanted + groups - 1 - group) / groups) : 0;
}

/** Whether an ending copy would be wanted if it were taken back. */
export function mayReturn(copy: Copy, survey: Survey): boolean {
  const { subject, judge, tally, backoff } = survey;
  const { node, state, size, workload } = copy;
  if (!workload.spec.stateful || state === 'stopping' || !node.reachable || node.drain || survey.dataUnavailable)
    return false;
  if (backoff.avoids(node) || subject.context.index.spares.has(node) || !same(size.grains, workload.size.grains))
    return false;
  subject.context.watches.node(subject, node);
  const situation = new Situation(subject, new Census(tally), 'resting');
  const rules = [
    subject.rules.perNode,
    ...subject.rules.replica.live.filter((rule) => rule.offenders && !('spread' in rule.spec)),
  ];
  return !judge.motive(copy) && rules.every((rule) => rule?.holds(node, situation) ?? true);
}

export function takeBack(copy: Copy, survey: Survey) {
  survey.revive.push(copy);
  survey.tally.add(copy.node);
  survey.idle++;
}

function inOrderOfKeeping(survey: Survey, copies: Copy[]): Copy[] {
  const { spec, context } = survey.subject;
  const tier = (copy: Copy) =>
    survey.absent?.has(copy)
      ? 3
      : copy.role !== 'standby'
        ? 0
        : copy.node.drain?.soft || context.index.spares.has(copy.node)
          ? 2
          : 1;
  return keepOrder(copies, spec.spread, tier, (copy) => (copy.stale ? 2 : Number(needsStart(copy))));
}

/** Keeps the best of each group, and of the stale copies those that are among the best. Gives each group's count. */
function keepBest(survey: Survey, good: Copy[]): number[] {
  const { spec } = survey.subject;
  const counts = new Array<number>(spec.groups).fill(0);
  const stale = survey.ending.filter(
    (copy) => copy.stale && !copy.state.startsWith('retir') && mayReturn(copy, survey),
  );
  const count = good.length + survey.quiet.count;
  if (spec.groups === 1 && stale.length === 0 && count <= survey.wanted && good.every((copy) => copy.group === 0)) {
    survey.kept = good;
    return [count];
  }
  const isShort = (group: number) => (counts[group] ?? 0) < quotaOf(survey, group);
  const keep = (copy: Copy, group: number) => {
    counts[group] = (counts[group] ?? 0) + 1;
    if (copy.ending) takeBack(copy, survey);
    else survey.kept.push(copy);
  };
  const rest: Copy[] = [];
  for (const copy of inOrderOfKeeping(survey, [...good, ...survey.examineAll(), ...stale])) {
    if (isShort(groupOf(copy)) && (!copy.ending || mayReturn(copy, survey))) keep(copy, groupOf(copy));
    else if (!copy.ending) rest.push(copy);
  }
  const motive = surplusMotive(survey);
  for (const copy of rest) {
    const vacancy = groupOf(copy) >= spec.groups ? counts.findIndex((_, group) => isShort(group)) : -1;
    if (vacancy >= 0) {
      survey.regroup ??= new Map();
      survey.regroup.set(copy, vacancy);
      keep(copy, vacancy);
    } else if (motive) survey.departures.push({ copy, motive, stage: 'spare' });
    else survey.kept.push(copy);
  }
  return counts;
}

/** A returned copy displaces its replacement only once its node has settled, so that flapping copies data once. */
function surplusMotive({ subject, kept, revive }: Survey): Motive | undefined {
  const { index, watches } = subject.context;
  const unsettled = [...kept, ...revive].filter(
    (copy) => (copy.returned || copy.stale) && !watches.hasCome(subject, index.settlesAt(copy.node)),
  );
  if (unsettled.length > 0) return undefined;
  const returned = kept.find((copy) => copy.returned && copy.node.changedBy > subject.workload.changedBy);
  return returned
    ? { reason: 'spread', causes: [returned.node.changedBy] }
    : { reason: 'surplus', causes: [subject.workload.changedBy] };
}

/** The replicas that went with a removed node, less those that are being started for them. */
function unreplacedOf({ lost, copies }: Workload): number {
  let left = lost;
  for (const { replica } of lost > 0 ? copies : []) if (replica.command && addsReplica(replica.command)) left--;
  return left;
}

function byGroup<T>(items: T[], copyOf: (item: T) => Copy): (group: number) => T[] {
  const groups = new Map<number, T[]>();
  for (const item of items) {
    const group = groupOf(copyOf(item));
    const list = groups.get(group) ?? [];
    groups.set(group, list);
    list.push(item);
  }
  return (group) => groups.get(group) ?? [];
}

export function fillQuotas(survey: Survey, { good, unwanted, lost }: Members) {
  const { workload, spec } = survey.subject;
  const counts = keepBest(survey, good);
  if (unwanted.length + lost.length === 0 && counts.every((count, group) => count >= quotaOf(survey, group))) return;

  const isReplaced = (copy: Copy) => copy.successor !== undefined && !copy.successor.ending;
  const pending = unwanted.filter(({ stage }) => stage === 'needs-place');
  pending.sort((a, b) => Number(b.copy.serving) - Number(a.copy.serving) || byIndex(a.copy, b.copy));
  for (const departure of pending) departure.stage = 'spare';
  const pendingIn = byGroup(pending, ({ copy }) => copy);
  const lostIn = byGroup(lost.filter((copy) => !isReplaced(copy)).sort(byIndex), (copy) => copy);
  const retiringIn = byGroup(
    survey.ending.filter((copy) => copy.state.startsWith('retir')).sort(byIndex),
    (copy) => copy,
  );
  const unreplaced = unreplacedOf(workload);
  const [repairs, additions]: [Need[], Need[]] = [[], []];

  for (const [group, count] of counts.entries()) {
    let short = quotaOf(survey, group) - count;
    for (const copy of retiringIn(group)) {
      if (short <= 0 || !mayReturn(copy, survey)) continue;
      takeBack(copy, survey);
      short--;
    }
    for (const departure of pendingIn(group)) if (short-- > 0) departure.stage = 'needs-place';
    for (const copy of lostIn(group))
      if (short-- > 0) repairs.push({ motive: lossOf(copy, survey), group, replacing: copy, failure: true });
    const addition: Need = { motive: { reason: 'missing', causes: [workload.changedBy] }, group, failure: false };
    for (; short > 0; short--)
      additions.push(additions.length < unreplaced ? { ...addition, failure: true } : addition);
  }

  survey.needs = repairs.concat(additions);
  for (const departure of unwanted) survey.departures.push(departure);
  // A copy that keeps failing on a node that is up is stopped, unless it is the one that moves.
  const moving = new Set(spec.stateful ? [] : repairs.map((need) => need.replacing));
  for (const copy of lost) {
    if (copy.node.reachable && !moving.has(copy))
      survey.departures.push({ copy, motive: lossOf(copy, survey), stage: 'spare' });
  }
}
