// The contract's messages as JSON Schema. A few checks, such as the spelling of quantities, only allot can make.
import * as z from 'zod';
import { COMMANDS, NOTICES } from '../../contract/commands.ts';
import { EVENTS } from '../../contract/events.ts';
import { name } from '../../contract/fields.ts';

export type Draft = 'draft-7' | 'draft-2020-12';

export interface Message {
  type: string;
  meaning: string;
  schema: z.ZodType;
}

const specversion = z.literal('1.0');
const time = z.iso.datetime({ offset: true });
const subject = name.describe('The cluster. On Kafka it is also the key.');

const incoming = { specversion, id: name, source: name, subject, time: time.optional() };
const position = z.string().describe('Of the ledger entry that holds it.');
const outgoing = { specversion, id: z.string(), source: z.literal('allot'), subject, time, position };
const ordered = {
  sequence: z.string().describe('Zero-padded, and rising within the cluster.'),
  entryhash: z.string().describe('The hash of that entry.'),
};

function enveloped(
  declared: readonly { type: string; meaning: string; data: z.ZodType }[],
  attributes: z.ZodRawShape,
): Message[] {
  return declared.map(({ type, meaning, data }) => {
    const needsData = !data.safeParse({}).success;
    const shape = { ...attributes, type: z.literal(type), data: needsData ? data : data.optional() };
    return { type, meaning, schema: z.looseObject(shape).meta({ title: type, description: meaning }) };
  });
}

export const messages = () => ({
  events: enveloped(EVENTS, incoming),
  commands: enveloped(COMMANDS, { ...outgoing, ...ordered }),
  notices: enveloped(NOTICES, outgoing),
});

export const anyOf = (some: Message[]) => z.union(some.map(({ schema }) => schema));

/** As its writer sees it: what has a default may be left out. */
export const jsonSchema = (schema: z.ZodType, target: Draft = 'draft-2020-12') =>
  z.toJSONSchema(schema, { io: 'input', target, unrepresentable: 'any' });

/** For use inside another document. */
export function embedded(schema: z.ZodType, target?: Draft) {
  const { $schema, ...rest } = jsonSchema(schema, target);
  return rest;
}

/** A file of events, where the short form will do. For editors. */
export function eventFile() {
  const optional = Object.fromEntries(Object.entries(incoming).map(([key, schema]) => [key, schema.optional()]));
  return z.array(anyOf(enveloped(EVENTS, optional)));
}
