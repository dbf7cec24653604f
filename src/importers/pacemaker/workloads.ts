// One resource as a workload.
import type { Role, RuleSpec } from '../../contract/rules.ts';
import { append, type Deployment, labelName, type Transcript } from '../transcript.ts';
import type { Colocation } from './colocations.ts';
import type { Pull, Wishes } from './influence.ts';
import type { Location } from './locations.ts';
import type { Model } from './model.ts';
import type { Node } from './nodes.ts';
import type { Resource } from './resources.ts';
import { addScores, INFINITY } from './values.ts';

/** A node that a dependent must not run on: it outweighs a score and a stickiness that are both INFINITY. */
const SHUNNED = -3 * INFINITY;

const among = (nodes: Node[]) => ({ node: nodes.map(({ name }) => name) });

interface Constraints {
  location: Location;
  wishes: Wishes;
  /** Those in which it is the dependent. */
  colocations: Colocation[];
}

/** A rule, and whether it is sure to hold while the resource is left alone. */
type Requirement = [rule: RuleSpec, safe: boolean];

function bansOf(resource: Resource, { started }: Location, model: Model): Node[] {
  return model.nodes.filter((node) => {
    // Stickiness can make up for a negative score. A clone's is judged before its instances' stickiness.
    const stickiness = resource.cloning ? 0 : model.stickinessOn(resource, node);
    return addScores(started.get(node) ?? 0, stickiness) < 0;
  });
}

function nodeRequirements(resource: Resource, location: Location, banned: Node[], model: Model): Requirement[] {
  const isClear = (nodes: Node[], role?: Role) => !model.nodesOf(resource, role).some((node) => nodes.includes(node));
  const rules: Requirement[] = [];
  if (!model.isSymmetric) {
    rules.push([{ match: among(model.nodes.filter((node) => !banned.includes(node))), evict: true }, isClear(banned)]);
  } else if (banned.length > 0) rules.push([{ avoid: among(banned), evict: true }, isClear(banned)]);
  const { cloning } = resource;
  if (!cloning) return rules;
  // Beyond maxPerNode allot waits until a replica has another place. Pacemaker stops it at once.
  const homes = model.nodesOf(resource);
  if (homes.some((node) => homes.filter((other) => other === node).length > Math.max(1, cloning.perNode))) {
    rules.push([{ limit: cloning.perNode, per: 'node', evict: true }, false]);
  }
  if (!cloning.promotable) return rules;
  // Promotion scores are forgotten when a node fails, so a ban on the role needs a rule as well.
  const barred = model.nodes.filter((node) => location.promoted.get(node) === -INFINITY);
  if (barred.length > 0)
    rules.push([{ avoid: among(barred), for: 'primary', evict: true }, isClear(barred, 'primary')]);
  if (cloning.promotedPerNode < Math.min(cloning.perNode, cloning.promoted)) {
    rules.push([{ limit: cloning.promotedPerNode, per: 'node', for: 'primary', evict: true }, true]);
  }
  return rules;
}

function ruleOf({ leader, leaderRole: role, attribute, forPrimary, score, required }: Colocation): RuleSpec {
  const scope = {
    role,
    per: attribute === '#uname' ? 'node' : labelName(attribute),
    for: forPrimary ? ('primary' as const) : undefined,
  };
  if (!required) return { with: leader.id, ...scope, weight: score };
  return score > 0 ? { with: leader.id, ...scope, evict: true } : { apart: leader.id, ...scope, evict: true };
}

function holdsForGood(
  { dependent, forPrimary, leader, leaderRole, attribute, score }: Colocation,
  model: Model,
): boolean {
  const domains = (resource: Resource, role: Role | undefined) =>
    model.nodesOf(resource, role).map((node) => node.attributes.get(attribute));
  const [own, theirs] = [domains(dependent, forPrimary ? 'primary' : undefined), domains(leader, leaderRole)];
  return own.every((domain) => model.isFrozen(leader) && theirs.includes(domain) === score > 0);
}

/** The part of its dependents' stickiness that lies wherever it runs travels with it, and so is its own. */
function weighed({ scores, anchors }: Pull, homes: Node[], nodes: Node[]) {
  const sticky = homes.length > 0 ? Math.max(0, Math.min(...homes.map((node) => anchors.get(node) ?? 0))) : 0;
  const byWeight = new Map<number, Node[]>();
  for (const node of nodes) {
    const weight = addScores(scores.get(node) ?? 0, (anchors.get(node) ?? 0) - (homes.includes(node) ? sticky : 0));
    if (weight !== 0) append(byWeight, weight === -INFINITY ? SHUNNED : weight, node);
  }
  return { sticky, rules: [...byWeight].map(([weight, alike]): RuleSpec => ({ match: among(alike), weight })) };
}

function preferences(resource: Resource, wishes: Wishes, banned: Node[], model: Model) {
  const allowed = model.nodes.filter((node) => !banned.includes(node));
  const started = weighed(wishes.started, model.nodesOf(resource), allowed);
  const promoted = weighed(wishes.promoted, model.nodesOf(resource, 'primary'), allowed);
  return {
    stickiness: Math.max(0, [model.stickinessOf(resource), started.sticky, promoted.sticky].reduce(addScores)),
    scores: [...started.rules, ...promoted.rules.map((rule): RuleSpec => ({ ...rule, for: 'primary' }))],
  };
}

function countOf(resource: Resource, model: Model): Pick<Deployment, 'replicas' | 'maxPerNode' | 'overlap'> {
  const { cloning } = resource;
  const wanted = cloning ? (cloning.max ?? (cloning.perNode === 1 ? 'all' : model.nodes.length)) : 1;
  return {
    replicas: model.isDisabled(resource) ? 0 : wanted,
    maxPerNode: cloning?.perNode || undefined,
    // The instances of an anonymous clone are alike, so one more for a moment does no harm.
    overlap: cloning !== undefined && !cloning.unique,
  };
}

export function workloadOf(
  resource: Resource,
  constraints: Constraints,
  model: Model,
  transcript: Transcript,
): Deployment {
  const { location, wishes, colocations } = constraints;
  const { id, place, agent, previous } = resource;
  const frozen = model.isFrozen(resource);
  const banned = bansOf(resource, location, model);
  const requirements = [
    ...nodeRequirements(resource, location, banned, model),
    ...colocations
      .filter(({ required }) => required)
      .map((one): Requirement => [ruleOf(one), holdsForGood(one, model)]),
  ];
  const waived = requirements.filter(([, safe]) => frozen && !safe);
  if (waived.length > 0) {
    transcript.note(
      place,
      'is not managed, so the constraints that it breaks or may come to break are in "prefer", not "require"',
    );
  }
  if (model.stickinessOf(resource) < 0) transcript.note(place, 'a negative resource-stickiness counts as 0');
  const { stickiness, scores } = preferences(resource, wishes, banned, model);
  return {
    workload: id,
    ...countOf(resource, model),
    primaries: model.primariesOf(resource) || undefined,
    payload: { agent: [agent.class, agent.provider, agent.type].filter(Boolean).join(':') },
    priority: wishes.priority || undefined,
    stickiness,
    // To Pacemaker an even spread only breaks a tie between scores, where allot would put it ahead of them.
    spread: (resource.cloning?.perNode ?? 1) > 1 && (stickiness > 0 || scores.length > 0) ? [] : undefined,
    require: requirements.filter((one) => !waived.includes(one)).map(([rule]) => rule),
    prefer: waived.map(([{ evict, ...rule }]) => rule),
    scores: [...scores, ...colocations.filter(({ required }) => !required).map(ruleOf)],
    after: previous?.ordered ? [previous.resource.id] : [],
    frozen: frozen || undefined,
  };
}
