// Reads a structured CloudEvent from outside into an event of the contract.
import * as z from 'zod';
import { EVENTS, type Event } from './events.ts';
import { type Checked, check, name, quote, text, unknownName } from './fields.ts';
import { LIMITS } from './limits.ts';

export type Extensions = Record<string, string | number | boolean>;

/** An event with the attributes that identify it. Its cluster, the `subject`, stands in its ledger entry. */
export type Identified = Event & { id: string; source: string; time?: string; extensions?: Extensions };

export type Reading =
  | { ok: true; cluster: string; event: Identified }
  | { ok: false; cluster?: string; message: string; id?: string; source?: string; type?: string };

const ATTRIBUTES = {
  specversion: z.literal('1.0'),
  id: name,
  source: name,
  type: z.string(),
  subject: z.string({ error: 'is required: it names the cluster' }).pipe(name),
  time: z.iso.datetime({ offset: true, error: 'must be an RFC 3339 time such as "2030-01-01T00:00:00Z"' }).nullish(),
  datacontenttype: z
    .string()
    .regex(/^[^;]*[/+]json\s*(;|$)/i, 'must be JSON, such as "application/json"')
    .nullish(),
  data: z.unknown().optional(),
};

/** Compiling a schema costs as much as reading some hundreds of values with it, so only a busy one is compiled. */
const COMPILE_AFTER = 1000;

function checker<T>(plain: z.ZodType<T>): (value: unknown) => Checked<T> {
  let [schema, uses] = [plain, 0];
  return (value) => {
    if (++uses === COMPILE_AFTER) schema = z.compile(plain);
    return check(schema, value);
  };
}

const checkAttributes = checker(z.object(ATTRIBUTES));

const extensions = z.record(
  z.string().regex(/^[a-z0-9]{1,64}$/, 'an attribute is named with lower-case letters and digits'),
  z.union([text, z.int32(), z.boolean()], 'is not an attribute of an event; its fields go inside "data"'),
);

const isExtension = (key: string) => !Object.hasOwn(ATTRIBUTES, key);

const bodies = new Map<string, (value: unknown) => Checked<Event>>();

/** Built on first use, since a run seldom sees most types. */
function bodyCheckerOf(type: string) {
  const known = bodies.get(type);
  if (known) return known;
  const declared = EVENTS.find((one) => one.type === type);
  if (!declared) return undefined;
  // The checker cannot see that `type` and `data` come from the same member of the union.
  const body = checker(z.object({ type: z.literal(declared.type), data: declared.data }) as z.ZodType<Event>);
  bodies.set(type, body);
  return body;
}

const UNSTORABLE = /\0|\p{Surrogate}/u;

/** What no schema sees: text that Postgres cannot store, keys that JavaScript cannot hold, and deep nesting. */
function hazardIn(value: unknown, depth: number): string | undefined {
  if (typeof value === 'string')
    return UNSTORABLE.test(value) ? ': contains a NUL or half a surrogate pair' : undefined;
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth > LIMITS.nesting) return `: is nested more than ${LIMITS.nesting} deep`;
  for (const key of Object.keys(value)) {
    if (key === '__proto__' || UNSTORABLE.test(key)) return `: ${quote(key)} cannot be a key`;
    const hazard = hazardIn(Reflect.get(value, key), depth + 1);
    if (hazard) return `.${key.slice(0, 40)}${hazard}`;
  }
  return undefined;
}

function readable(value: unknown, attribute: string): string | undefined {
  const given = typeof value === 'object' && value !== null ? Reflect.get(value, attribute) : undefined;
  return hazardIn(given, LIMITS.nesting) ? undefined : name.safeParse(given).data;
}

function read(value: unknown): Checked<{ cluster: string; event: Identified }> {
  const hazard = hazardIn(value, 0);
  if (hazard) return { ok: false, message: hazard.replace(/^(\.|: )/, '') };
  const envelope = checkAttributes(value);
  if (!envelope.ok) return envelope;
  const { id, source, type, subject, time, data = {} } = envelope.value;
  const checkBody = bodyCheckerOf(type);
  if (!checkBody) {
    const types = EVENTS.map((one) => one.type);
    return { ok: false, message: `type: ${unknownName('event type', type, types)}` };
  }
  const body = checkBody({ type, data });
  if (!body.ok) return body;
  const event: Identified = Object.assign(body.value, { id, source, time: time ?? undefined });
  const further = Object.keys(value ?? {}).filter(isExtension);
  if (further.length > 0) {
    const given = Object.entries(value ?? {}).filter(([key, attribute]) => isExtension(key) && attribute !== null);
    const kept = check(extensions, Object.fromEntries(given));
    if (!kept.ok) return kept;
    event.extensions = kept.value;
  }
  return { ok: true, value: { cluster: subject, event } };
}

/** Never throws. A refusal carries as much of the event's identity as could be read. */
export function readEvent(value: unknown): Reading {
  const result = read(value);
  if (result.ok) return { ok: true, cluster: result.value.cluster, event: result.value.event };
  const [cluster, id, source, type] = ['subject', 'id', 'source', 'type'].map((key) => readable(value, key));
  return { ok: false, cluster, id, source, type, message: result.message };
}
