// Pacemaker places a resource with the wishes of all that depend on it in mind, and moves it for their sake.
// In allot only a workload's own scores move it, so those wishes are added to its own.
import { append } from '../transcript.ts';
import type { Colocation } from './colocations.ts';
import type { Location, Scores } from './locations.ts';
import type { Model } from './model.ts';
import type { Node } from './nodes.ts';
import type { Resource } from './resources.ts';
import { addScores, INFINITY, scoreOf } from './values.ts';

export interface Wishes {
  /** Its location scores, and those of its dependents. */
  scores: Scores;
  /** The stickiness of its dependents, where they run. */
  anchors: Scores;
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
    const wishes = {
      scores: this.#locationOf(resource).started,
      anchors: new Map(),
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
    // Wishes about roles are the allocator's own business.
    if (forPrimary || leaderRole) return;
    const model = this.#model;
    const theirs = this.wishesOf(dependent);
    // The leader is placed first, and takes its node even from a dependent that must keep away from it.
    wishes.priority = Math.max(wishes.priority, theirs.priority + Number(required && score < 0));
    if (!influence && model.running(leader).length > 0) return;

    const stickiness = (node: Node) => (model.runsOn(dependent, node) ? model.stickinessOf(dependent) : 0);
    const merged = (own: Scores, their: (node: Node) => number): Scores => {
      const best = this.#bestInDomain(colocation.attribute, their);
      // That a dependent dislikes a node is no reason to go there, even to keep away from it.
      const share = (node: Node) => Math.round((score / INFINITY) * (score < 0 ? Math.max(0, best(node)) : best(node)));
      return new Map(model.nodes.map((node) => [node, addScores(scoreAt(own, node), share(node))]));
    };
    const scores = merged(wishes.scores, (node) => scoreAt(theirs.scores, node));
    const anchors = merged(wishes.anchors, (node) => addScores(scoreAt(theirs.anchors, node), stickiness(node)));
    // A dependent is not heard if it would leave the leader no node.
    const isOpen = (node: Node) =>
      node.state === 'online' &&
      addScores(scoreAt(scores, node), scoreAt(anchors, node)) +
        (model.runsOn(leader, node) ? model.stickinessOf(leader) : 0) >=
        0 &&
      scoreAt(scores, node) > -INFINITY;
    if (model.nodes.some(isOpen)) Object.assign(wishes, { scores, anchors });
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
