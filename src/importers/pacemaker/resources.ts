// The <resources> section. Each primitive becomes one Resource; groups, clones and bundles only shape them.
import { quote } from '../../contract/fields.ts';
import { addOnce, append } from '../transcript.ts';
import type { Element } from './cib.ts';
import { type Agent, layered, type Settings, settingsOf } from './rules.ts';
import { isTrue } from './values.ts';

interface Cloning {
  /** Undefined: as many as there are nodes. */
  max: number | undefined;
  perNode: number;
  unique: boolean;
  promotable: boolean;
  promoted: number;
  promotedPerNode: number;
  members: Resource[];
}

export interface Resource {
  id: string;
  place: string;
  agent: Agent;
  meta: Settings;
  /** These can hold passwords. Rules may read them, and no event gets them. */
  parameters: Settings;
  utilization: Settings;
  cloning: Cloning | undefined;
  /** The member before it in its group or bundle. */
  previous?: { resource: Resource; colocated: boolean; ordered: boolean };
}

/** What a constraint names: a primitive, or a group, clone or bundle of them. */
export interface Unit {
  id: string;
  place: string;
  members: Resource[];
}

interface Bundle {
  container: Resource;
  address: Resource | undefined;
}

/** The members that choose a node. The others follow them. */
export const leadersOf = ({ members }: Unit) => members.filter(({ previous }, at) => at === 0 || !previous?.colocated);

export const agentOf = (element: Element): Agent => ({
  class: element.get('class'),
  provider: element.get('provider'),
  type: element.get('type'),
});

/** Pacemaker reaches remote nodes, guest nodes and a bundle's containers by resources of this agent. */
export const connectsToRemote = ({ provider, type }: Agent) => provider === 'pacemaker' && type === 'remote';

function countIn(element: Element, names: string[], lookUp: (name: string) => string | undefined): number | undefined {
  const name = names.find((one) => lookUp(one) !== undefined);
  if (name === undefined) return undefined;
  const given = lookUp(name) ?? '';
  return /^\d+$/.test(given) ? Number(given) : element.warn(`${name} ${quote(given)} is not a count; left out`);
}

function cloningOf(clone: Element, meta: Settings): Cloning {
  const count = (...names: string[]) => countIn(clone, names, (name) => meta.get(name));
  const perNode = count('clone-node-max') ?? 1;
  const unique = isTrue(meta.get('globally-unique'), perNode > 1);
  const promotable = clone.tag === 'master' || isTrue(meta.get('promotable'));
  return {
    max: count('clone-max'),
    perNode: unique ? perNode : Math.min(perNode, 1),
    unique,
    promotable,
    promoted: promotable ? (count('promoted-max', 'master-max') ?? 1) : 0,
    promotedPerNode: count('promoted-node-max', 'master-node-max') ?? 1,
    members: [],
  };
}

function chain(members: Resource[], colocated: boolean, ordered: boolean): Resource[] {
  for (const [at, member] of members.entries()) {
    const resource = members[at - 1];
    if (resource) member.previous = { resource, colocated, ordered };
  }
  return members;
}

export class Resources {
  readonly byId = new Map<string, Resource>();
  readonly topLevel: Unit[] = [];
  readonly bundles: Bundle[] = [];
  readonly #units = new Map<string, Unit>();
  /** The ids that a tag or a template stands for. */
  readonly #aliases = new Map<string, string[]>();
  readonly #templates: Map<string, Element>;
  readonly #defaults: Element[];
  readonly #nowMs: number;

  constructor(configuration: Element, nowMs: number) {
    this.#nowMs = nowMs;
    this.#defaults = configuration.all('rsc_defaults', 'meta_attributes');
    this.#templates = new Map(configuration.all('resources', 'template').map((one) => [one.need('id'), one]));
    for (const id of this.#templates.keys()) this.#aliases.set(id, []);
    for (const tag of configuration.all('tags', 'tag')) {
      this.#aliases.set(
        tag.need('id'),
        tag.all('obj_ref').map((reference) => reference.need('id')),
      );
    }
    for (const element of configuration.all('resources').flatMap(({ children }) => children)) {
      if (element.tag !== 'template') this.topLevel.push(this.#read(element, new Map(), undefined));
    }
  }

  /** What an id in a constraint stands for. A tag may also hold things that are no resources. */
  named(constraint: Element, id: string): Unit[] {
    const unit = this.#units.get(id);
    if (unit) return [unit];
    const ids =
      this.#aliases.get(id) ?? constraint.warn(`no resource, template or tag has the id ${quote(id)}; left out`) ?? [];
    return ids.flatMap((one) => this.#units.get(one) ?? []);
  }

  #settings(tag: string, agent: Agent | undefined, ...elements: Element[]): Settings {
    return layered(...elements.map((element) => settingsOf(element.all(tag), { nowMs: this.#nowMs, agent })));
  }

  #withDefaults(meta: Settings, agent?: Agent): Settings {
    return layered(meta, settingsOf(this.#defaults, { nowMs: this.#nowMs, agent }));
  }

  #read(element: Element, inherited: Settings, cloning: Cloning | undefined): Unit {
    const unit = { id: element.need('id'), place: element.place, members: this.#members(element, inherited, cloning) };
    addOnce(this.#units, unit.id, unit);
    if (element.tag === 'primitive' || element.tag === 'group') return unit;
    // A constraint on anything inside a clone or a bundle binds the whole of it.
    const inside = [...element.all('group'), ...element.all('group', 'primitive'), ...element.all('primitive')];
    for (const child of inside) this.#units.set(child.need('id'), unit);
    return unit;
  }

  #members(element: Element, inherited: Settings, cloning: Cloning | undefined): Resource[] {
    if (element.tag === 'primitive') return [this.#primitive(element, inherited, cloning)];
    const meta = layered(this.#settings('meta_attributes', undefined, element), inherited);
    const inside = (tag: string, shape: Cloning | undefined) =>
      element.all(tag).flatMap((child) => this.#read(child, meta, shape).members);
    const own = this.#withDefaults(meta);
    switch (element.tag) {
      case 'group':
        return chain(
          inside('primitive', cloning),
          isTrue(own.get('collocated'), true),
          isTrue(own.get('ordered'), true),
        );
      case 'clone':
      case 'master': {
        const shape = cloningOf(element, own);
        // On a clone these order its instances, and say nothing about the members of a group inside.
        meta.delete('ordered');
        return [...inside('group', shape), ...inside('primitive', shape)];
      }
      case 'bundle':
        return this.#bundle(element, meta);
      default:
        return element.refuse('is no kind of resource');
    }
  }

  #primitive(element: Element, inherited: Settings, cloning: Cloning | undefined): Resource {
    const [id, templateId] = [element.need('id'), element.get('template')];
    const sources = [element];
    if (templateId !== undefined) {
      sources.push(this.#templates.get(templateId) ?? element.refuse(`no template has the id ${quote(templateId)}`));
      append(this.#aliases, templateId, id);
    }
    const agent = agentOf(sources.at(-1) ?? element);
    return this.#register({
      id,
      place: element.place,
      agent,
      meta: this.#withDefaults(layered(this.#settings('meta_attributes', agent, ...sources), inherited), agent),
      parameters: this.#settings('instance_attributes', agent, ...sources),
      utilization: this.#settings('utilization', agent, ...sources),
      cloning,
    });
  }

  /** A bundle is a chain: its addresses, its containers, and the primitive inside them. */
  #bundle(element: Element, meta: Settings): Resource[] {
    const runtime =
      element.children.find(({ tag }) => ['docker', 'podman', 'rkt'].includes(tag)) ??
      element.refuse('needs <docker> or <podman>');
    const count = (...names: string[]) => countIn(runtime, names, (name) => runtime.get(name));
    const promoted = count('promoted-max', 'masters') ?? 0;
    const cloning: Cloning = {
      max: count('replicas') ?? (promoted || 1),
      perNode: count('replicas-per-host') ?? 1,
      unique: true,
      promotable: false,
      promoted: 0,
      promotedPerNode: 1,
      members: [],
    };
    const implied = (id: string, type: string) =>
      this.#register({
        id,
        place: element.place,
        agent: { class: 'ocf', provider: 'heartbeat', type },
        meta: this.#withDefaults(meta),
        parameters: new Map(),
        utilization: new Map(),
        cloning,
      });
    const id = element.need('id');
    const hasAddresses = element.all('network').some((network) => network.get('ip-range-start'));
    const address = hasAddresses ? implied(`${id}-ip`, 'IPaddr2') : undefined;
    const container = implied(id, runtime.tag);
    const shape = { ...cloning, unique: cloning.perNode > 1, promotable: promoted > 0, promoted, members: [] };
    const inside = element.all('primitive').flatMap((child) => this.#read(child, meta, shape).members);
    this.bundles.push({ container, address });
    return chain([...(address ? [address] : []), container, ...inside], true, true);
  }

  #register(resource: Resource): Resource {
    addOnce(this.byId, resource.id, resource);
    resource.cloning?.members.push(resource);
    return resource;
  }
}
