// Each resource's score on each node: location constraints, and all else that makes a node good or bad for it.
import { quote } from '../../contract/fields.ts';
import type { Transcript } from '../transcript.ts';
import type { Element } from './cib.ts';
import type { Model } from './model.ts';
import type { Node } from './nodes.ts';
import { leadersOf, type Resource, type Unit } from './resources.ts';
import { attributeOf, type Facts, holds } from './rules.ts';
import { addScores, INFINITY, isTrue, roleOf, scoreIn, scoreOf } from './values.ts';

export type Scores = Map<Node, number>;

export interface Location {
  /** For running there. It has every node. */
  started: Scores;
  /** For being promoted there. */
  promoted: Scores;
}

export const addScore = (scores: Scores, node: Node, score: number) =>
  scores.set(node, addScores(scores.get(node) ?? 0, score));

interface Target {
  unit: Unit;
  role: string | undefined;
  submatches?: readonly string[];
}

function matching(constraint: Element, pattern: string, units: Unit[]): Target[] {
  const isInverted = pattern.startsWith('!');
  const classes = new Map(
    Object.entries({
      alnum: 'A-Za-z0-9',
      alpha: 'A-Za-z',
      digit: '0-9',
      lower: 'a-z',
      upper: 'A-Z',
      xdigit: '0-9A-Fa-f',
    }),
  );
  const unreadable = () =>
    constraint.refuse(`rsc-pattern ${quote(pattern)} is not a regular expression that allot reads`);
  const source = pattern
    .slice(Number(isInverted))
    .replace(/\[:(\w+):\]/g, (_, name) => classes.get(name) ?? unreadable());
  let expression: RegExp;
  try {
    expression = new RegExp(source);
  } catch {
    return unreadable();
  }
  return units.flatMap((unit) => {
    const submatches = expression.exec(unit.id) ?? undefined;
    return (submatches === undefined) === isInverted ? [{ unit, role: constraint.get('role'), submatches }] : [];
  });
}

function targetsOf(constraint: Element, { resources }: Model): Target[] {
  const pattern = constraint.get('rsc-pattern');
  if (pattern !== undefined) return matching(constraint, pattern, resources.topLevel);
  const named = (id: string, holder: Element) =>
    resources.named(constraint, id).map((unit) => ({ unit, role: holder.get('role') ?? constraint.get('role') }));
  const sets = constraint.all('resource_set');
  if (sets.length === 0) return named(constraint.need('rsc'), constraint);
  return sets.flatMap((set) => set.all('resource_ref').flatMap((reference) => named(reference.need('id'), set)));
}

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

function hasFailedTooOften({ id, meta }: Resource, { records }: Node, nowMs: number): boolean {
  const threshold = scoreOf(meta.get('migration-threshold')) ?? INFINITY;
  const valuesOf = (prefix: string) => (records.get(prefix + id) ?? []).map(({ value }) => value);
  const failures = valuesOf('fail-count-').reduce((sum, value) => addScores(sum, scoreOf(value) ?? 0), 0);
  if (threshold <= 0 || failures < threshold) return false;
  const [, amount, unit = ''] = /^(\d+)\s*(ms|m|h)?/.exec(meta.get('failure-timeout') ?? '') ?? [];
  const timeoutMs = Number(amount ?? 0) * ({ ms: 1, m: 60_000, h: 3_600_000 }[unit] ?? 1000);
  return timeoutMs === 0 || nowMs <= Math.max(...valuesOf('last-failure-').map(Number)) * 1000 + timeoutMs;
}

/** Why Pacemaker keeps a resource off a node although no constraint says so. */
function objection(resource: Resource, node: Node, model: Model): string | undefined {
  if (hasFailedTooOften(resource, node, model.nowMs)) return 'it has reached its migration-threshold';
  const isUnable = model
    .histories(resource)
    .some((instance) => instance.unable === 'anywhere' || (instance.unable && instance.node === node));
  return isUnable ? 'its agent reported that it cannot run' : undefined;
}

const needsClusterNode = ({ agent, meta }: Resource) =>
  agent.class === 'stonith' || (agent.provider === 'pacemaker' && agent.type === 'remote') || meta.has('remote-node');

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

export function readLocations(model: Model, transcript: Transcript): (resource: Resource) => Location {
  const locations = new Map<Resource, Stated>();
  const stated = (resource: Resource): Stated => {
    const location = locations.get(resource) ?? { started: new Map(), promoted: new Map() };
    locations.set(resource, location);
    return location;
  };
  for (const constraint of model.constraints('rsc_location')) {
    const [node, rules] = [constraint.get('node'), constraint.all('rule')];
    for (const target of targetsOf(constraint, model)) apply(constraint, target, model, stated);
    if (node !== undefined && !model.nodes.some(({ name }) => name === node)) {
      constraint.warn(`names the unknown node ${quote(node)}; left out`);
    }
    if (!rules.every(namesOnlyNodes)) {
      constraint.warn('its rule was evaluated once, and will not follow attributes or the clock');
    }
  }
  const isSymmetric = isTrue(model.options.get('symmetric-cluster'), true);
  for (const resource of model.resources.byId.values()) {
    const { started, exclusive } = stated(resource);
    for (const node of model.nodes) {
      const cause = objection(resource, node, model);
      if (cause) transcript.note(resource.place, `banned from ${node.name} until it is deployed again, since ${cause}`);
      const isAllowed =
        (isSymmetric || started.has(node)) &&
        exclusive?.has(node) !== false &&
        !(node.remote && needsClusterNode(resource));
      addScore(started, node, isAllowed && !cause ? node.score : -INFINITY);
      if (!isTrue(resource.meta.get('allow-unhealthy-nodes'))) addScore(started, node, node.health);
    }
  }
  return stated;
}

function namesOnlyNodes(condition: Element): boolean {
  if (condition.tag !== 'rule') return condition.get('attribute') === '#uname' && condition.get('operation') === 'eq';
  return condition.get('score-attribute') === undefined && condition.children.every(namesOnlyNodes);
}
