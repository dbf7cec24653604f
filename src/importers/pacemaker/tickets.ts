// Tickets hold back what needs one that this site does not have.
import type { Cib } from './cib.ts';
import type { Resource, Resources } from './resources.ts';
import { targetsOf } from './targets.ts';
import { isTrue, roleOf } from './values.ts';

/** What each resource may not be, for want of a ticket. */
export type Denials = Map<Resource, 'started' | 'promoted'>;

export function readDenials({ configuration, status }: Cib, resources: Resources): Denials {
  const granted = (status?.all('tickets', 'ticket_state') ?? [])
    .filter((ticket) => isTrue(ticket.get('granted')) && !isTrue(ticket.get('standby')))
    .map((ticket) => ticket.get('id'));
  const denials: Denials = new Map();
  for (const constraint of configuration.all('constraints', 'rsc_ticket')) {
    const isGranted = granted.includes(constraint.need('ticket'));
    constraint.warn(`allot has no tickets; this one counts as ${isGranted ? 'granted' : 'revoked'} for good`);
    for (const { unit, role } of targetsOf(constraint, constraint.get('rsc-role'), resources)) {
      for (const member of unit.members) {
        if (isGranted || denials.get(member) === 'started') continue;
        denials.set(member, roleOf(role) === 'primary' ? 'promoted' : 'started');
      }
    }
  }
  return denials;
}
