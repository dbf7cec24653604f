// A CIB once it is read: what the translation into rules and events works from.
import type { Role } from '../../contract/rules.ts';
import type { Transcript } from '../transcript.ts';
import { type Element, readCib } from './cib.ts';
import { type Instance, readInstances } from './instances.ts';
import { type Node, readNodes } from './nodes.ts';
import { type Resource, Resources } from './resources.ts';
import { type Settings, settingsOf } from './rules.ts';
import { type Denials, readDenials } from './tickets.ts';
import { INFINITY, isTrue, roleOf, scoreOf } from './values.ts';

export class Model {
  readonly root: Element;
  readonly configuration: Element;
  readonly status: Element | undefined;
  readonly nowMs: number;
  readonly options: Settings;
  readonly resources: Resources;
  readonly nodes: Node[];
  readonly #instances: Map<Resource, Instance[]>;
  readonly #denials: Denials;

  constructor(text: string, transcript: Transcript) {
    const cib = readCib(text, transcript);
    this.root = cib.root;
    this.configuration = cib.configuration;
    this.status = cib.status;
    // The scheduler's saved inputs say when they were made. A live CIB does not.
    this.nowMs = Number(cib.root.get('execution-date')) * 1000 || Date.now();
    this.options = settingsOf(cib.configuration.all('crm_config', 'cluster_property_set'), { nowMs: this.nowMs });
    this.resources = new Resources(cib.configuration, this.nowMs);
    this.nodes = readNodes(cib, this.resources, this.options, this.nowMs);
    this.#instances = readInstances(cib, this.nodes, this.resources, this.nowMs);
    this.#denials = readDenials(cib, this.resources);
  }

  /** Whether a resource may run on a node that no constraint names. */
  get isSymmetric(): boolean {
    return isTrue(this.options.get('symmetric-cluster'), true);
  }

  constraints(tag: string): Element[] {
    return this.configuration.all('constraints', tag);
  }

  histories(resource: Resource): Instance[] {
    return this.#instances.get(resource) ?? [];
  }

  running(resource: Resource): Instance[] {
    return this.histories(resource).filter(({ role }) => role);
  }

  /** A node for each instance that runs, or that runs in this role. */
  nodesOf(resource: Resource, wanted?: Role): Node[] {
    return this.running(resource).flatMap(({ node, role }) => ((wanted ?? role) === role ? [node] : []));
  }

  /** Whether Pacemaker would neither start nor stop it. */
  isFrozen(resource: Resource): boolean {
    const { meta } = resource;
    return (
      isTrue(this.options.get('maintenance-mode')) ||
      isTrue(meta.get('maintenance')) ||
      !isTrue(meta.get('is-managed'), true) ||
      this.running(resource).some(({ node, health }) => node.state === 'maintenance' || health === 'stuck')
    );
  }

  isDisabled(resource: Resource): boolean {
    return (
      isTrue(this.options.get('stop-all-resources')) ||
      resource.meta.get('target-role')?.toLowerCase() === 'stopped' ||
      resource.cloning?.perNode === 0 ||
      this.#denials.get(resource) === 'started'
    );
  }

  /** A cloned group is promoted as a whole or not at all. */
  primariesOf({ cloning }: Resource): number {
    const isHeldBack = (member: Resource) =>
      roleOf(member.meta.get('target-role')) === 'standby' || this.#denials.has(member) || this.isDisabled(member);
    return !cloning || cloning.members.some(isHeldBack) ? 0 : cloning.promoted;
  }

  stickinessOn(resource: Resource, node: Node): number {
    return this.nodesOf(resource).includes(node) ? this.stickinessOf(resource) : 0;
  }

  stickinessOf(resource: Resource): number {
    if (this.isFrozen(resource) && this.running(resource).length > 0) return INFINITY;
    return scoreOf(resource.meta.get('resource-stickiness')) ?? (resource.cloning ? 1 : 0);
  }
}
