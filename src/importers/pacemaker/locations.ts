// Each resource's score on each node: location constraints, and all else that makes a node good or bad for it.
import { quote } from '../../contract/fields.ts';
import type { Transcript } from '../transcript.ts';
import type { Element } from './cib.ts';
import { banFor } from './failures.ts';
import type { Model } from './model.ts';
import type { Node } from './nodes.ts';
import { connectsToRemote, leadersOf, type Resource } from './resources.ts';
import { attributeOf, type Facts, holds } from './rules.ts';
import { type Target, targetsOf } from './targets.ts';
import { addScores, INFINITY, isTrue, roleOf, scoreIn, scoreOf } from './values.ts';

export type Scores = Map<Node, number>;

export interface Location {
  /** For running there. It has every node. */
  started: Scores;
  /** For being promoted there. */
  promoted: Scores;
}

const addScore = (scores: Scores, node: Node, score: number) =>
  scores.set(node, addScores(scores.get(node) ?? 0, score));

/** The score that a constraint, or one of its rules, gives a node. Undefined: it says nothing of that node. */
function scoreOn(node: Node, source: Element, facts: Facts): number | undefined {
  if (source.tag !== 'rule') {
    return source.need('node') === node.name ? (scoreIn(source) ?? source.warn('has no score; left out')) : undefined;
  }
  if (!holds(source, facts)) return undefined;
  const score = scoreIn(source);
  if (score !== undefined) return score;
  const attribute = source.get('score-attribute');
  if (attribute === undefined) return source.warn('has no score; left out');
  const value = attributeOf(facts, attribute);
  return value === undefined ? -INFINITY : (scoreOf(value) ?? 0);
}

const needsClusterNode = ({ agent, meta }: Resource) =>
  agent.class === 'stonith' || connectsToRemote(agent) || meta.has('remote-node');

interface Stated extends Location {
  /** The nodes that `resource-discovery="exclusive"` confines it to. */
  exclusive?: Set<Node>;
}

function apply(
  constraint: Element,
  { unit, role, submatches }: Target,
  model: Model,
  stated: (of: Resource) => Stated,
) {
  const rules = constraint.all('rule');
  const leaders = leadersOf(unit);
  for (const source of rules.length > 0 ? rules : [constraint]) {
    const isForPrimary = roleOf(source === constraint ? role : (source.get('role') ?? role)) === 'primary';
    for (const node of model.nodes) {
      const score = scoreOn(node, source, {
        ...leaders[0],
        nowMs: model.nowMs,
        attributes: node.attributes,
        submatches,
      });
      if (score === undefined) continue;
      for (const member of unit.members) {
        const location = stated(member);
        if (isForPrimary) addScore(location.promoted, node, score);
        else addScore(location.started, node, leaders.includes(member) ? score : 0);
        if (constraint.get('resource-discovery') === 'exclusive')
          location.exclusive = (location.exclusive ?? new Set()).add(node);
      }
    }
  }
}

function namesOnlyNodes(condition: Element): boolean {
  if (condition.tag !== 'rule') return condition.get('attribute') === '#uname' && condition.get('operation') === 'eq';
  return condition.get('score-attribute') === undefined && condition.children.every(namesOnlyNodes);
}

/** Adds what no constraint states: the cluster's symmetry, failures, and the nodes' own scores and health. */
function complete({ started, exclusive }: Stated, resource: Resource, model: Model, transcript: Transcript) {
  for (const node of model.nodes) {
    const ban = banFor(resource, node, model);
    if (ban) transcript.note(resource.place, `banned from ${node.name} until it is deployed again, since ${ban}`);
    const isAllowed =
      (model.isSymmetric || started.has(node)) &&
      (!exclusive || exclusive.has(node)) &&
      !(node.remote && needsClusterNode(resource));
    addScore(started, node, isAllowed && !ban ? node.score : -INFINITY);
    if (!isTrue(resource.meta.get('allow-unhealthy-nodes'))) addScore(started, node, node.health);
  }
}

export function readLocations(model: Model, transcript: Transcript): (resource: Resource) => Location {
  const locations = new Map<Resource, Stated>();
  const stated = (resource: Resource): Stated => {
    const location = locations.get(resource) ?? { started: new Map(), promoted: new Map() };
    locations.set(resource, location);
    return location;
  };
  for (const constraint of model.constraints('rsc_location')) {
    const [node, rules] = [constraint.get('node'), constraint.all('rule')];
    for (const target of targetsOf(constraint, constraint.get('role'), model.resources)) {
      apply(constraint, target, model, stated);
    }
    if (node !== undefined && !model.nodes.some(({ name }) => name === node)) {
      constraint.warn(`names the unknown node ${quote(node)}; left out`);
    }
    if (!rules.every(namesOnlyNodes)) {
      constraint.warn('its rule was evaluated once, and will not follow attributes or the clock');
    }
  }
  for (const resource of model.resources.byId.values()) complete(stated(resource), resource, model, transcript);
  return stated;
}
