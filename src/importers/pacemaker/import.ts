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
import { isTrue, roleOf } from './values.ts';
import { workloadOf } from './workloads.ts';

/** Attributes in which Pacemaker keeps its own state. */
const BOOKKEEPING = /^(#|master-|fail-count-|last-failure-|(probe_complete|shutdown|standby|maintenance|terminate)$)/;

/** Holds back what needs a ticket that this site does not have. */
function applyTickets(model: Model, transcript: Transcript) {
  const granted = (model.status?.all('tickets', 'ticket_state') ?? [])
    .filter((ticket) => isTrue(ticket.get('granted')) && !isTrue(ticket.get('standby')))
    .map((ticket) => ticket.get('id'));
  for (const constraint of model.constraints('rsc_ticket')) {
    const isGranted = granted.includes(constraint.need('ticket'));
    transcript.note(
      constraint.place,
      `allot has no tickets; this one counts as ${isGranted ? 'granted' : 'revoked'} for good`,
    );
    const sets = constraint.all('resource_set');
    const named = sets.flatMap((set) =>
      set.all('resource_ref').map((one) => ({ id: one.need('id'), role: set.get('role') })),
    );
    for (const { id, role } of sets.length > 0
      ? named
      : [{ id: constraint.need('rsc'), role: constraint.get('rsc-role') }]) {
      for (const member of model.resources.named(constraint, id).flatMap(({ members }) => members)) {
        if (isGranted || model.denied.get(member) === 'started') continue;
        model.denied.set(member, roleOf(role) === 'primary' ? 'promoted' : 'started');
      }
    }
  }
}

function adopt(resource: Resource, model: Model, transcript: Transcript) {
  const { id: workload, place, cloning } = resource;
  const running = model.running(resource);
  const numberOf = (id: string) => (cloning?.unique ? /[:-](\d+)$/.exec(id.slice(workload.length))?.[1] : undefined);
  const reserved = new Set(running.map(({ id }) => Number(numberOf(id))));
  const taken = new Set<number>();
  let spare = 0;
  for (const { id, node, role, health } of running) {
    let index = Number(numberOf(id));
    // Pacemaker does not number an anonymous clone's instances, and a fault can leave one running twice.
    const keepsId = cloning ? index >= 0 && !taken.has(index) : taken.size === 0;
    if (!keepsId || !cloning) {
      while (reserved.has(spare)) spare++;
      index = spare++;
    }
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
  applyTickets(model, transcript);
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
    for (const [{ name: node }, score] of promotionScores(
      resource.cloning.members,
      location.promoted,
      colocations,
      model,
    )) {
      transcript.add(resource.place, { type: 'promotion.scored', data: { workload: resource.id, node, score } });
    }
  }
  for (const node of model.nodes) addState(node, transcript);
  noteOmissions(model, transcript);
};
