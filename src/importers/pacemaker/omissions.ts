// What a CIB can say and allot cannot.
import type { Transcript } from '../transcript.ts';
import type { Element } from './cib.ts';
import type { Model } from './model.ts';
import { isTrue } from './values.ts';

const CONSTRAINTS = ['rsc_location', 'rsc_colocation', 'rsc_ticket'];

const SECTIONS = {
  'fencing-topology': "fencing levels are left out; the executor's `fence` decides how",
  alerts: 'alerts are left out; notices and commands take their place',
  acls: 'access rules are left out',
};

const META = {
  'migration-threshold': 'applies only to the failures on record; later ones count against the policy\'s "maxFailures"',
  'failure-timeout': 'applies only to the failures on record; later ones expire by the policy\'s "failureWindow"',
  'multiple-active': 'is left out; a replica too many is stopped',
  'clone-min': 'is left out, like the orderings that it belongs to',
  'remote-node': 'makes a node, which will not fail or recover with this resource',
};

/** Rules outside constraints switch settings on and off. */
function ruledSets(element: Element): Element[] {
  if (element.tag === 'constraints' || element.tag === 'op_defaults' || element.tag === 'operations') return [];
  return element.all('rule').length > 0 ? [element] : element.children.flatMap(ruledSets);
}

export function noteOmissions(model: Model, transcript: Transcript) {
  const { root, configuration, options } = model;
  for (const { tag, place } of configuration.all('constraints').flatMap(({ children }) => children)) {
    if (tag === 'rsc_order')
      transcript.note(place, 'orderings outside groups are left out; "after" can say a start order');
    else if (!CONSTRAINTS.includes(tag)) transcript.note(place, 'is no known kind of constraint; left out');
  }
  for (const constraint of CONSTRAINTS.flatMap((tag) => model.constraints(tag))) {
    const names = ['rsc-instance', 'with-rsc-instance'].filter((name) => constraint.get(name) !== undefined);
    for (const name of [...names, ...constraint.all('lifetime').map(({ tag }) => tag)]) {
      transcript.note(constraint.place, `${name} is left out, so it binds always and all instances`);
    }
  }
  for (const [tag, text] of Object.entries(SECTIONS)) {
    for (const { place, children } of configuration.all(tag)) if (children.length > 0) transcript.note(place, text);
  }
  for (const { place } of ruledSets(configuration))
    transcript.note(place, 'its rule was evaluated once, for no node in particular');

  const resources = [...model.resources.byId.values()];
  for (const [name, text] of Object.entries(META)) {
    for (const { place } of resources.filter(({ meta }) => meta.has(name))) transcript.note(place, `${name} ${text}`);
  }
  for (const resource of resources) {
    for (const { node, health } of model.running(resource)) {
      if (health === 'stuck') transcript.note(resource.place, `failed to stop on ${node.name}, so it is frozen`);
      else if (node.state === 'maintenance')
        transcript.note(resource.place, `is frozen everywhere, since ${node.name} is in maintenance`);
    }
  }
  for (const { place, remote } of model.nodes) {
    if (remote) transcript.note(place, 'is a remote node; it will not fail or recover with its connection resource');
  }
  if (resources.some(({ parameters }) => parameters.size > 0)) {
    transcript.note(
      configuration.place,
      'parameters and operations are left out: they can hold secrets, and are for the executor',
    );
  }
  if (!model.status?.children.length) {
    transcript.note(
      root.place,
      'has no status, so every node counts as offline; save a live CIB with `cibadmin --query`',
    );
  }
  if (!isTrue(root.get('have-quorum'), true) && options.get('no-quorum-policy') !== 'ignore') {
    transcript.note(root.place, 'has no quorum, which allot does not heed; it will start what Pacemaker holds back');
  }
}
