// What runs where, by the status section.
import { append } from '../transcript.ts';
import type { Cib, Element } from './cib.ts';
import { type Outcome, outcomeOf } from './history.ts';
import { historiesIn, type Node, type Records, recordsIn, transientAttributes } from './nodes.ts';
import { agentOf, connectsToRemote, type Resource, type Resources } from './resources.ts';

/** One resource's history on one node. It runs there if it has a role. */
export interface Instance extends Outcome {
  /** As Pacemaker records it: `db`, `db:1` or `web-podman-0`. */
  id: string;
  node: Node;
  /** In a bundle: the attributes of the container that it runs in. */
  records?: Records;
}

function resourceOf(id: string, resources: Resources): Resource | undefined {
  const named = resources.byId.get(id) ?? resources.byId.get(id.replace(/:\d+$/, ''));
  if (named) return named;
  for (const { container, address } of resources.bundles) {
    if (id.replace(/-\d+$/, '') === `${container.id}-${container.agent.type}`) return container;
    if (address && id.startsWith(`${address.id}-`)) return address;
  }
  return undefined;
}

export function readInstances(cib: Cib, nodes: Node[], resources: Resources, nowMs: number) {
  const instances = new Map<Resource, Instance[]>();
  const read = (status: Element | undefined, node: Node, records?: Records) => {
    for (const history of historiesIn(status)) {
      const [id, outcome] = [history.need('id'), outcomeOf(history)];
      const resource = resourceOf(id, resources);
      if (resource) append(instances, resource, { ...outcome, id, node, records });
      else if (outcome.role && !connectsToRemote(agentOf(history))) {
        history.warn(`runs on ${node.name} but is no longer configured; left out`);
      }
    }
  };
  for (const node of nodes) if (node.state !== 'offline') read(node.status, node);

  // Each container of a bundle is a node to Pacemaker. What runs inside counts for the container's host.
  for (const { container } of resources.bundles) {
    for (const { id, node, role } of instances.get(container) ?? []) {
      const guest = `${container.id}-${id.split('-').at(-1)}`;
      const status = cib.status?.all('node_state').find((one) => (one.get('uname') ?? one.get('id')) === guest);
      if (role) read(status, node, recordsIn(transientAttributes(status, nowMs)));
    }
  }

  // The source of a finished migration has no stop on record yet, but runs nothing.
  for (const all of instances.values()) {
    for (const source of all) {
      if (all.some(({ node, role }) => role && node.name === source.migratedTo)) source.role = undefined;
    }
  }
  return instances;
}
