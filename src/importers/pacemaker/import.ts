// A Pacemaker CIB as events.
import { append, type Importer, nodeLabels, type Transcript } from '../transcript.ts';
import { type Colocation, readColocations } from './colocations.ts';
import { Influence } from './influence.ts';
import { readLocations } from './locations.ts';
import { Model } from './model.ts';
import type { Node } from './nodes.ts';
import { noteOmissions } from './omissions.ts';
import { promotionScores } from './promotion.ts';
import type { Resource } from './resources.ts';
import { readUtilization } from './utilization.ts';
import { workloadOf } from './workloads.ts';

/** Attributes in which Pacemaker keeps its own state. */
const BOOKKEEPING = /^(#|master-|fail-count-|last-failure-|(probe_complete|shutdown|standby|maintenance|terminate)$)/;

/** Gives each running instance an index and an id, which are Pacemaker's own where it has them. */
function adopt(resource: Resource, model: Model, transcript: Transcript) {
  const { id: workload, place, cloning } = resource;
  const running = model.running(resource);
  // Pacemaker numbers only the instances of a unique clone. For the others this is NaN.
  const numberOf = (id: string) =>
    cloning?.unique ? Number(/[:-](\d+)$/.exec(id.slice(workload.length))?.[1]) : Number.NaN;
  const reserved = new Set(running.map(({ id }) => numberOf(id)));
  const taken = new Set<number>();
  let spare = 0;
  for (const { id, node, role, health } of running) {
    // A fault can leave one instance running twice.
    const keepsNumber = numberOf(id) >= 0 && !taken.has(numberOf(id));
    while (reserved.has(spare)) spare++;
    const index = keepsNumber ? numberOf(id) : spare++;
    const keepsId = cloning ? keepsNumber : taken.size === 0;
    taken.add(index);
    const replica = keepsId ? id : `${workload}:${index}`;
    const data = { workload, node: node.name, replica, index, role: cloning?.promotable ? role : undefined };
    transcript.add(place, { type: 'replica.observed', data });
    if (health === 'failed') transcript.add(place, { type: 'replica.failed', data: { replica } });
  }
}

function addState({ name: node, place, state }: Node, transcript: Transcript) {
  if (state === 'standby') transcript.add(place, { type: 'drain.requested', data: { node, force: true } });
  else if (state === 'maintenance') transcript.add(place, { type: 'node.cordoned', data: { node } });
  else if (state !== 'online')
    transcript.add(place, { type: 'node.failed', data: { node, fenced: state === 'offline' } });
}

export const importPacemaker: Importer = (text, transcript) => {
  const model = new Model(text, transcript);
  const locationOf = readLocations(model, transcript);
  const colocations = readColocations(model, transcript);
  const influence = new Influence(model, locationOf, colocations);
  const { capacityOf, demandOf } = readUtilization(model, transcript);

  const domains = new Set(colocations.map(({ attribute }) => attribute).filter((name) => name !== '#uname'));
  for (const node of model.nodes) {
    const labels = nodeLabels([...node.attributes].filter(([name]) => domains.has(name) || !BOOKKEEPING.test(name)));
    transcript.add(node.place, { type: 'node.joined', data: { node: node.name, capacity: capacityOf(node), labels } });
  }

  const byDependent = new Map<Resource, Colocation[]>();
  for (const colocation of colocations) append(byDependent, colocation.dependent, colocation);
  for (const resource of model.resources.topLevel.flatMap(({ members }) => members)) {
    const location = locationOf(resource);
    const constraints = {
      location,
      wishes: influence.wishesOf(resource),
      colocations: byDependent.get(resource) ?? [],
    };
    const data = { ...workloadOf(resource, constraints, model, transcript), resources: demandOf(resource) };
    transcript.add(resource.place, { type: 'deploy.requested', data });
    adopt(resource, model, transcript);
    if (!resource.cloning?.promotable) continue;
    const scores = promotionScores(resource.cloning.members, location.promoted, colocations, model);
    for (const [{ name: node }, score] of scores) {
      transcript.add(resource.place, { type: 'promotion.scored', data: { workload: resource.id, node, score } });
    }
  }
  for (const node of model.nodes) addState(node, transcript);
  noteOmissions(model, transcript);
};
