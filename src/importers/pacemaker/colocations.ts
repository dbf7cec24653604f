// Colocation constraints, their sets and the chains inside groups, all as pairs of resources.
import type { Role } from '../../contract/rules.ts';
import { Dependencies } from '../dependencies.ts';
import type { Transcript } from '../transcript.ts';
import type { Element } from './cib.ts';
import type { Model } from './model.ts';
import { leadersOf, type Resource, type Unit } from './resources.ts';
import { INFINITY, isTrue, roleOf, scoreIn } from './values.ts';

export interface Colocation {
  place: string;
  dependent: Resource;
  /** Whether it binds only the dependent's primary. */
  forPrimary: boolean;
  leader: Resource;
  leaderRole: Role | undefined;
  /** Positive: together. Negative: apart. */
  score: number;
  required: boolean;
  /** The node attribute whose value they must share. */
  attribute: string;
  /** Whether the dependent has a say in where a running leader goes. */
  influence: boolean;
}

interface Side {
  unit: Unit;
  role: Role | undefined;
}

type Pair = [dependent: Side, leader: Side, score: number];

const cross = (dependents: Side[], leaders: Side[], score: number) =>
  dependents.flatMap((dependent) => leaders.map((leader): Pair => [dependent, leader, score]));

/** Inside a set each follows the one before it. Between sets it is the other way round. */
function pairsOf(constraint: Element, { resources }: Model): Pair[] {
  const score = scoreIn(constraint) ?? 0;
  const sides = (id: string, role: string | undefined) =>
    resources.named(constraint, id).map((unit) => ({ unit, role: roleOf(role) }));
  const sets = constraint.all('resource_set').map((set) => ({
    sides: set.all('resource_ref').flatMap((reference) => sides(reference.need('id'), set.get('role'))),
    sequential: isTrue(set.get('sequential'), true),
    listed: (set.get('ordering') ?? 'group') !== 'group',
    score: scoreIn(set) ?? score,
  }));
  if (sets.length === 0) {
    const side = (name: string) => sides(constraint.need(name), constraint.get(`${name}-role`));
    return cross(side('rsc'), side('with-rsc'), score);
  }
  return sets.flatMap((set, at) => {
    const chain = set.listed && set.score > 0 ? set.sides.toReversed() : set.sides;
    const inside = chain.flatMap((side, i) =>
      cross([side], chain.slice(set.score > 0 ? Math.max(0, i - 1) : 0, i), set.score),
    );
    const next = sets[at + 1];
    const leaders = next?.sides.slice(next.sequential ? -1 : 0) ?? [];
    return [
      ...(set.sequential ? inside : []),
      ...cross(set.sequential ? set.sides.slice(0, 1) : set.sides, leaders, score),
    ];
  });
}

const promotableIn = ({ members }: Unit) => members.filter(({ cloning }) => cloning?.promotable);

function resolve(constraint: Element, [dependent, leader, given]: Pair): Colocation[] {
  const { place } = constraint;
  const [followers, promotable] = [promotableIn(dependent.unit), promotableIn(leader.unit)];
  const isClone = leader.unit.members.some(({ cloning }) => cloning);
  if ((dependent.role && followers.length === 0) || (leader.role && !isClone)) {
    constraint.warn('names a role of a resource that is not promotable; left out, as Pacemaker does');
    return [];
  }
  if (dependent.unit === leader.unit) constraint.warn('colocates a resource with itself; left out');
  if (given === 0) constraint.warn('has no score, or a score of 0, and so no effect; left out');
  if (dependent.unit === leader.unit || given === 0) return [];
  // To want the unpromoted role somewhere is to want the promoted role elsewhere.
  const score = dependent.role === 'standby' ? -given : given;
  const required = Math.abs(score) >= INFINITY && !(dependent.role === 'standby' && score > 0);
  const leaderRole = promotable.length > 0 ? leader.role : undefined;
  // To be with a group for certain needs all of it to run, which its last member shows.
  const target = (leaderRole ? promotable : leader.unit.members).at(required && score > 0 ? -1 : 0);
  if (!target) return [];
  return (dependent.role ? followers.slice(0, 1) : leadersOf(dependent.unit)).map((resource) => ({
    place,
    dependent: resource,
    forPrimary: dependent.role !== undefined,
    leader: target,
    leaderRole,
    score,
    required,
    attribute: constraint.get('node-attribute') ?? '#uname',
    influence: isTrue(constraint.get('influence') ?? resource.meta.get('critical'), true),
  }));
}

function links(dependent: Resource): Colocation[] {
  const { previous, place, meta, cloning } = dependent;
  if (!previous?.colocated) return [];
  const leader = previous.resource;
  const link = { place, dependent, leader, score: INFINITY, required: true, attribute: '#uname' };
  const placed = { ...link, forPrimary: false, leaderRole: undefined, influence: isTrue(meta.get('critical'), true) };
  if (!cloning?.promotable || !leader.cloning?.promotable) return [placed];
  return [placed, { ...placed, forPrimary: true, leaderRole: 'primary' }];
}

export function readColocations(model: Model, transcript: Transcript): Colocation[] {
  const stated = model
    .constraints('rsc_colocation')
    .flatMap((constraint) => pairsOf(constraint, model).flatMap((pair) => resolve(constraint, pair)));
  const together = new Dependencies<Resource>();
  return [...[...model.resources.byId.values()].flatMap(links), ...stated].map((colocation) => {
    const { place, dependent, leader, required, score } = colocation;
    if (!required || score < 0 || together.tryAdd(dependent, [leader])) return colocation;
    transcript.note(place, `${dependent.id} with ${leader.id} closes a cycle, so it is a score and not a requirement`);
    return { ...colocation, required: false };
  });
}
