// Reads `TYPE field=value...`. The event's schema says what each value is, so `node=7` is a name and `index=7` a number.
import * as z from 'zod';
import { InputError } from '../contract/errors.ts';
import { EVENTS } from '../contract/events.ts';
import { quote, unknownName } from '../contract/fields.ts';

type Schema = z.core.JSONSchema._JSONSchema | undefined;

/** The JSON types that a schema admits. None means any. */
function typesOf(schema: Schema): string[] {
  if (typeof schema !== 'object') return [];
  return [schema.type ?? [], ...(schema.anyOf ?? []).map(typesOf)].flat();
}

function parseJson(field: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InputError(`${field}: ${quote(text)} is not JSON; put it all in single quotes for the shell`);
  }
}

function typedValue(field: string, text: string, schema: Schema): unknown {
  const types = typesOf(schema);
  const admits = (...some: string[]) => types.length === 0 || some.some((type) => types.includes(type));
  if (types.join() === 'string') return text;
  if (/^[[{"]/.test(text)) return parseJson(field, text);
  if (types.includes('array')) return text.split(',').filter(Boolean);
  if (admits('boolean') && (text === 'true' || text === 'false')) return text === 'true';
  if (admits('null') && text === 'null') return null;
  // Where text will do, `1.10` and `007` stay as they are typed.
  const isNumber = admits('string') ? String(Number(text)) === text : text.trim() !== '';
  return admits('number', 'integer') && isNumber && Number.isFinite(Number(text)) ? Number(text) : text;
}

export function typedEvent(type: string, assignments: string[]): { type: string; data: Record<string, unknown> } {
  const types = EVENTS.map((one) => one.type);
  const declared = EVENTS.find((one) => one.type === type);
  if (!declared) throw new InputError(unknownName('event type', type, types));
  const schemas = new Map(Object.entries(z.toJSONSchema(declared.data, { io: 'input' }).properties ?? {}));
  const data = new Map<string, unknown>();
  const parts = new Map<string, Map<string, unknown>>();
  for (const assignment of assignments) {
    // Only the first dot counts, since resources and labels have dots in their names.
    const [, field, key, text] = /^([^.=]+)(?:\.([^=]+))?=(.*)$/s.exec(assignment) ?? [];
    if (field === undefined || text === undefined) throw new InputError(`${quote(assignment)} is not field=value`);
    const schema = schemas.get(field);
    const part = parts.get(field);
    const isRepeat = data.has(field) || (key === undefined ? part : part?.has(key));
    if (isRepeat) throw new InputError(`${quote(assignment)} sets what is set already`);
    if (key === undefined) data.set(field, typedValue(field, text, schema));
    else {
      const inner = typeof schema === 'object' ? schema.additionalProperties : undefined;
      parts.set(field, (part ?? new Map()).set(key, typedValue(field, text, inner)));
    }
  }
  for (const [field, part] of parts) data.set(field, Object.fromEntries(part));
  return { type, data: Object.fromEntries(data) };
}
