// The nodes of a CIB: their attributes, and what the status section says of them.
import { append } from '../transcript.ts';
import type { Cib, Element } from './cib.ts';
import { outcomeOf } from './history.ts';
import { connectsToRemote, type Resources } from './resources.ts';
import { layered, type Settings, settingsOf } from './rules.ts';
import { addScores, INFINITY, isTrue, scoreIn, scoreOf } from './values.ts';

/** Attributes by their name without its instance and operation: `fail-count-db:1#start_0` is under `fail-count-db`. */
export type Records = Map<string, { name: string; value: string }[]>;

export function recordsIn(attributes: Settings): Records {
  const records: Records = new Map();
  for (const [name, value] of attributes) append(records, name.replace(/(:\d+)?(#.*)?$/, ''), { name, value });
  return records;
}

export interface Node {
  name: string;
  place: string;
  /** `lost`: it vanished and has not been fenced, so what it ran may still run. */
  state: 'online' | 'standby' | 'maintenance' | 'offline' | 'lost';
  remote: boolean;
  attributes: Settings;
  records: Records;
  utilization: Settings;
  /** Added to every resource's score. */
  score: number;
  health: number;
  status: Element | undefined;
}

export const historiesIn = (status: Element | undefined) => status?.all('lrm', 'lrm_resources', 'lrm_resource') ?? [];

export const transientAttributes = (status: Element | undefined, nowMs: number) =>
  settingsOf(status?.all('transient_attributes', 'instance_attributes') ?? [], { nowMs });

/** Newer versions give the time since when it holds, or 0. */
const isSet = (value: string | undefined) => isTrue(value) || value === 'online' || Number(value) > 0;

function membership(status: Element | undefined, options: Settings): 'online' | 'standby' | 'offline' | 'lost' {
  if (!status) return 'offline';
  const isPresent = isSet(status.get('in_ccm')) && isSet(status.get('crmd'));
  if (isPresent && status.get('join') === 'member') return 'online';
  if (!isTrue(options.get('fencing-enabled') ?? options.get('stonith-enabled'), true)) return 'offline';
  // One that is still joining is up, but may run nothing yet.
  if (isPresent) return 'standby';
  return status.get('expected') === 'member' ? 'lost' : 'offline';
}

/** Of a node that is up. */
function availability(attributes: Settings, element: Element | undefined): 'online' | 'standby' | 'maintenance' {
  if (isTrue(attributes.get('maintenance'))) return 'maintenance';
  const isLeaving = isTrue(attributes.get('standby')) || Number(attributes.get('shutdown')) > 0;
  return isLeaving || element?.get('type') === 'ping' ? 'standby' : 'online';
}

function healthOf(attributes: Settings, options: Settings): number {
  const strategy = options.get('node-health-strategy') ?? 'none';
  if (strategy === 'none' || strategy === 'custom') return 0;
  const option = (name: string) =>
    strategy === 'progressive' ? scoreOf(options.get(`node-health-${name}`)) : undefined;
  const colours = new Map([
    ['red', option('red') ?? -INFINITY],
    ['yellow', option('yellow') ?? (strategy === 'only-green' ? -INFINITY : 0)],
    ['green', option('green') ?? 0],
  ]);
  return [...attributes]
    .filter(([name]) => name.startsWith('#health'))
    .map(([, value]) => colours.get(value.toLowerCase()) ?? scoreOf(value) ?? 0)
    .reduce(addScores, option('base') ?? 0);
}

interface Declared {
  name: string;
  place: string;
  element?: Element;
  /** For a remote or guest node: the resource that connects to it. */
  connection?: { id: string; kind: 'remote' | 'container' };
}

function declaredNodes({ configuration }: Cib, resources: Resources): Declared[] {
  const declared = new Map<string, Declared>();
  for (const element of configuration.all('nodes', 'node')) {
    const name = element.get('uname') ?? element.need('id');
    if (declared.has(name)) element.warn(`is a second node named ${name}; left out`);
    else declared.set(name, { name, place: element.place, element });
  }
  for (const { id, place, agent, meta } of resources.byId.values()) {
    const name = connectsToRemote(agent) ? id : meta.get('remote-node');
    if (name === undefined) continue;
    declared.set(name, {
      name,
      place,
      ...declared.get(name),
      connection: { id, kind: name === id ? 'remote' : 'container' },
    });
  }
  return [...declared.values()];
}

const idOf = ({ element, name }: Declared) => element?.get('id') ?? name;

function builtInAttributes(node: Declared, given: Settings, { root }: Cib, options: Settings): Settings {
  const builtIn = new Map([
    ['#uname', node.name],
    ['#id', idOf(node)],
    ['#kind', node.connection?.kind ?? 'cluster'],
    ['#is_dc', String(idOf(node) === root.get('dc-uuid'))],
  ]);
  const cluster = options.get('cluster-name');
  const site = given.get('site-name') ?? cluster;
  if (cluster !== undefined) builtIn.set('#cluster-name', cluster);
  if (site !== undefined) builtIn.set('#site-name', site);
  return builtIn;
}

export function readNodes(cib: Cib, resources: Resources, options: Settings, nowMs: number): Node[] {
  const states = cib.status?.all('node_state') ?? [];
  const isConnected = (id: string) =>
    states.some(
      (status) =>
        (isTrue(status.get('remote_node')) || membership(status, options) === 'online') &&
        historiesIn(status).some((history) => history.get('id') === id && outcomeOf(history).role),
    );
  return declaredNodes(cib, resources).map((declared) => {
    const { name, place, element, connection } = declared;
    const id = idOf(declared);
    const status = states.find((one) => one.get('uname') === name) ?? states.find((one) => one.get('id') === id);
    const given = layered(
      transientAttributes(status, nowMs),
      settingsOf(element?.all('instance_attributes') ?? [], { nowMs }),
    );
    const attributes = layered(given, builtInAttributes(declared, given, cib, options));
    const reached = connection && (isConnected(connection.id) ? 'online' : 'offline');
    const presence = reached ?? membership(status, options);
    const state = presence === 'online' ? availability(attributes, element) : presence;
    return {
      name,
      place,
      state,
      remote: connection !== undefined,
      attributes,
      records: recordsIn(attributes),
      utilization: settingsOf(element?.all('utilization') ?? [], { nowMs }),
      score: (element && scoreIn(element)) ?? 0,
      health: healthOf(attributes, options),
      status,
    };
  });
}
