// The resources that a location or ticket constraint is about.
import { quote } from '../../contract/fields.ts';
import type { Element } from './cib.ts';
import type { Resources, Unit } from './resources.ts';

export interface Target {
  unit: Unit;
  role: string | undefined;
  /** What an `rsc-pattern` matched in the unit's id. */
  submatches?: readonly string[];
}

/** Patterns are POSIX's, whose named classes JavaScript lacks. */
const CLASSES = new Map([
  ['alnum', 'A-Za-z0-9'],
  ['alpha', 'A-Za-z'],
  ['digit', '0-9'],
  ['lower', 'a-z'],
  ['upper', 'A-Z'],
  ['xdigit', '0-9A-Fa-f'],
]);

function compile(posix: string, unreadable: () => never): RegExp {
  const source = posix.replace(/\[:(\w+):\]/g, (_, name) => CLASSES.get(name) ?? unreadable());
  try {
    return new RegExp(source);
  } catch {
    return unreadable();
  }
}

function matching(constraint: Element, pattern: string, role: string | undefined, units: Unit[]): Target[] {
  const isInverted = pattern.startsWith('!');
  const expression = compile(isInverted ? pattern.slice(1) : pattern, () =>
    constraint.refuse(`rsc-pattern ${quote(pattern)} is not a regular expression that allot reads`),
  );
  return units.flatMap((unit) => {
    const submatches = expression.exec(unit.id) ?? undefined;
    return (submatches === undefined) === isInverted ? [{ unit, role, submatches }] : [];
  });
}

/** `role` is the constraint's own. A set's role comes before it. */
export function targetsOf(constraint: Element, role: string | undefined, resources: Resources): Target[] {
  const pattern = constraint.get('rsc-pattern');
  if (pattern !== undefined) return matching(constraint, pattern, role, resources.topLevel);
  const named = (id: string, set?: Element) =>
    resources.named(constraint, id).map((unit) => ({ unit, role: set?.get('role') ?? role }));
  const sets = constraint.all('resource_set');
  if (sets.length === 0) return named(constraint.need('rsc'));
  return sets.flatMap((set) => set.all('resource_ref').flatMap((reference) => named(reference.need('id'), set)));
}
