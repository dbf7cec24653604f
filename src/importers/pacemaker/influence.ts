// Pacemaker places a resource with the wishes of all that depend on it in mind, and moves it for their sake.
// In allot only a workload's own scores move it, so those wishes are added to its own.
import { append } from '../transcript.ts';
import type { Colocation } from './colocations.ts';
import type { Location, Scores } from './locations.ts';
import type { Model } from './model.ts';
import type { Node } from './nodes.ts';
import type { Resource } from './resources.ts';
import { addScores, INFINITY, scoreOf } from './values.ts';

export interface Pull {
  /** Its own scores, and those of its dependents. */
  scores: Scores;
  /** The stickiness of its dependents, where they run. */
  anchors: Scores;
}

export interface Wishes {
  started: Pull;
  /** What the dependents of its primary add to the choice of that. */
  promoted: Pull;
  priority: number;
}

const scoreAt = (scores: Scores, node: Node) => scores.get(node) ?? 0;

export class Influence {
  readonly #model: Model;
  readonly #locationOf: (resource: Resource) => Location;
  readonly #dependents = new Map<Resource, Colocation[]>();
  readonly #known = new Map<Resource, Wishes>();
  readonly #asking = new Set<Resource>();

  constructor(model: Model, locationOf: (resource: Resource) => Location, colocations: Colocation[]) {
    this.#model = model;
    this.#locationOf = locationOf;
    for (const colocation of colocations) append(this.#dependents, colocation.leader, colocation);
  }

  wishesOf(resource: Resource): Wishes {
    const known = this.#known.get(resource);
    if (known) return known;
    const wishes: Wishes = {
      started: { scores: this.#locationOf(resource).started, anchors: new Map() },
      promoted: { scores: new Map(), anchors: new Map() },
      priority: scoreOf(resource.meta.get('priority')) ?? 0,
    };
    this.#asking.add(resource);
    for (const colocation of this.#dependents.get(resource) ?? []) {
      const { dependent } = colocation;
      if (!this.#asking.has(dependent) && !this.#model.isDisabled(dependent)) this.#hear(wishes, colocation);
    }
    this.#asking.delete(resource);
    this.#known.set(resource, wishes);
    return wishes;
  }

  #hear(wishes: Wishes, colocation: Colocation) {
    const { dependent, leader, score, required, forPrimary, leaderRole, influence } = colocation;
    if (leaderRole === 'standby' || (forPrimary && (leaderRole || score < 0))) return;
    const theirs = this.wishesOf(dependent);
    // The leader is placed first, and takes its node even from a dependent that must keep away from it.
    if (!leaderRole) wishes.priority = Math.max(wishes.priority, theirs.priority + Number(required && score < 0));
    if (!influence && this.#model.running(leader).length > 0) return;
    const pull = this.#merged(leaderRole ? wishes.promoted : wishes.started, theirs.started, colocation);
    // The allocator itself counts the scores of those that must be with a primary.
    if (leaderRole) wishes.promoted = required && score > 0 ? { ...wishes.promoted, anchors: pull.anchors } : pull;
    else if (this.#leavesNode(leader, pull)) wishes.started = pull;
  }

  #merged(own: Pull, theirs: Pull, { dependent, forPrimary, attribute, score }: Colocation): Pull {
    const model = this.#model;
    const add = (scores: Scores, their: (node: Node) => number): Scores => {
      const best = this.#bestInDomain(attribute, their);
      // That a dependent dislikes a node is no reason to go there, even to keep away from it.
      const share = (node: Node) => Math.round((score / INFINITY) * (score < 0 ? Math.max(0, best(node)) : best(node)));
      return new Map(model.nodes.map((node) => [node, addScores(scoreAt(scores, node), share(node))]));
    };
    return {
      scores: add(own.scores, (node) => scoreAt(theirs.scores, node)),
      // A role is handed over without moving any instance, so their stickiness holds nothing in place.
      anchors: forPrimary
        ? own.anchors
        : add(own.anchors, (node) => addScores(scoreAt(theirs.anchors, node), model.stickinessOn(dependent, node))),
    };
  }

  /** A dependent is not heard if it would leave the leader no node. */
  #leavesNode(leader: Resource, { scores, anchors }: Pull): boolean {
    const total = (node: Node) =>
      [scoreAt(scores, node), scoreAt(anchors, node), this.#model.stickinessOn(leader, node)].reduce(addScores);
    return this.#model.nodes.some((node) => node.state === 'online' && total(node) >= 0);
  }

  #bestInDomain(attribute: string, scoreOn: (node: Node) => number): (node: Node) => number {
    const best = new Map<string | undefined, number>();
    for (const node of this.#model.nodes) {
      const domain = node.attributes.get(attribute);
      best.set(domain, Math.max(best.get(domain) ?? -INFINITY, scoreOn(node)));
    }
    return (node) => best.get(node.attributes.get(attribute)) ?? 0;
  }
}
