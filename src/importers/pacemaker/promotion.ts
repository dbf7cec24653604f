// Each node's promotion score for a promotable resource.
import type { Colocation } from './colocations.ts';
import type { Scores } from './locations.ts';
import type { Model } from './model.ts';
import type { Node } from './nodes.ts';
import type { Resource } from './resources.ts';
import { addScores, INFINITY, scoreOf } from './values.ts';

/** A copy whose agent has given no score is not promoted. */
const UNSCORED = -1;

/** The agent's own score, in an attribute named after the instance or else the resource. */
function agentScore(resource: Resource, node: Node, model: Model): number | undefined {
  const here = model.running(resource).filter((instance) => instance.node === node);
  const records = [node, ...here].flatMap((holder) => holder.records?.get(`master-${resource.id}`) ?? []);
  const scoresFor = (isMeant: (id: string) => boolean) =>
    records.flatMap(({ name, value }) => (isMeant(name.slice('master-'.length)) ? (scoreOf(value) ?? []) : []));
  const candidates = [
    scoresFor((id) => here.some((instance) => instance.id === id)),
    scoresFor((id) => id === resource.id),
    scoresFor(() => here.length === 0),
  ].find((scores) => scores.length > 0);
  return candidates && Math.max(...candidates);
}

/** A cloned group is promoted as a whole, by the sum of its members' scores. */
export function promotionScores(members: Resource[], located: Scores, colocations: Colocation[], model: Model): Scores {
  // Pacemaker adds a colocation's score too, so one that must be promoted beside another needs no score of its own.
  const isCarried = colocations.some(
    ({ dependent, forPrimary, score }) => dependent === members[0] && forPrimary && score >= INFINITY,
  );
  return new Map(
    model.nodes.map((node) => {
      const given = members.flatMap((member) => agentScore(member, node, model) ?? []);
      const score = addScores(given.length > 0 ? given.reduce(addScores) : UNSCORED, located.get(node) ?? 0);
      return [node, isCarried && score > -INFINITY ? Math.max(0, score) : score];
    }),
  );
}
