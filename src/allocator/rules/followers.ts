// Looking ahead for the workloads that must be `with` this one, so that it does not go where they cannot follow.
import { byName, compareText, type Node } from '../../cluster/node.ts';
import { NOTHING, plus, type Vector } from '../../cluster/size.ts';
import type { Case } from '../case.ts';
import { lacking } from '../choice/room.ts';
import { domainOf } from '../choice/tally.ts';
import { isSeated } from './neighbours.ts';
import { isWith, type Mention, roleIn } from './relations.ts';

/** Of one follower's several rules, one that ties it to the node counts. */
const closestFirst = (a: Mention, b: Mention) =>
  byName(a.by.workload, b.by.workload) ||
  Number(b.rule?.per === 'node') - Number(a.rule?.per === 'node') ||
  compareText(a.rule?.per ?? '', b.rule?.per ?? '');

/** Those that must be with it, as far as `counts` admits the mention, and those that must be with them in turn. */
export function followersOf(subject: Case, counts: (mention: Mention) => boolean): Map<Case, string> {
  const { relations } = subject.context;
  const followers = new Map<Case, string>();
  function follow(mentions: Mention[], widest: string) {
    for (const { by, rule } of mentions.filter(isWith).sort(closestFirst)) {
      if (by === subject || followers.has(by) || rule?.spec.for || !by.workload.deployed || by.spec.replicas === 0)
        continue;
      const per = widest === 'node' ? (rule?.per ?? 'node') : widest;
      followers.set(by, per);
      follow(relations.mentionsOf(by.workload), per);
    }
  }
  follow(relations.mentionsOf(subject.workload).filter(counts), 'node');
  return followers;
}

export const ofAnyRole = (mention: Mention) => roleIn(mention) !== 'primary';

export function runsOn({ workload }: Case, node: Node): boolean {
  for (const copy of node.copies) if (copy.workload === workload && !copy.ending) return true;
  return false;
}

export const hostsOf = ({ workload }: Case) =>
  [...workload.copies].filter((copy) => isSeated(copy) && !copy.ending).map((copy) => copy.node);

/** Whether the follower's own rules and the node's state would let it be there. */
export function mayRunOn(follower: Case, node: Node): boolean {
  const welcome = runsOn(follower, node) ? !node.drain || node.drain.soft || Boolean(node.drain.only) : node.open;
  return welcome && follower.rules.replica.require.every((rule) => rule.fixed?.(node) ?? true);
}

/** How many followers could not run beside a replica on this node, and one more if the rest would not fit together. */
export function stranded(followers: Map<Case, string>, node: Node, taken: Vector): number {
  let count = 0;
  let wanted = NOTHING;
  for (const [follower, per] of followers) {
    if (per !== 'node') {
      const around = [...follower.context.index.domains.nodes(per, domainOf(node, per))];
      const suits = (near: Node) =>
        mayRunOn(follower, near) && (runsOn(follower, near) || lacking(near, follower.workload.size.grains) < 0);
      if (!around.some(suits)) count++;
    } else if (!mayRunOn(follower, node)) count++;
    else if (!runsOn(follower, node)) wanted = plus(wanted, follower.workload.size.grains);
  }
  return count + Number(wanted.length > 0 && lacking(node, plus(wanted, taken)) >= 0);
}
