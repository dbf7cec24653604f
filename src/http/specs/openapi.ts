import * as z from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { DEFAULT_PORT } from '../../client/connection.ts';
import { receipt } from '../../contract/api/receipt.ts';
import type { Route } from '../route.ts';
import { anyOf, embedded, messages } from './messages.ts';

const problem = z.object({ title: z.string(), status: z.int(), detail: z.string() });

const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
const json = (schema: unknown) => ({ 'application/json': { schema } });

const contentOf = (returns: z.ZodType | string) =>
  typeof returns === 'string' ? { [returns]: { schema: { type: 'string' } } } : json(embedded(returns));

/** What the CloudEvents binding adds to the endpoints that carry messages. */
const BINDINGS: Record<string, { parameters?: object[]; requestBody?: object; responses?: object }> = {
  '/v1/events': {
    parameters: ['specversion', 'id', 'source', 'type', 'subject', 'time'].map((attribute) => ({
      name: `ce-${attribute}`,
      in: 'header',
      description: 'Binary mode only; percent-encoded.',
      schema: { type: 'string' },
    })),
    requestBody: {
      content: {
        'application/cloudevents+json': { schema: ref('Event') },
        'application/cloudevents-batch+json': { schema: { type: 'array', items: ref('Event') } },
        ...json({ description: "In binary mode, the event's data." }),
      },
    },
    responses: { 422: { description: 'The one event was recorded as rejected.', content: json(ref('Receipt')) } },
  },
  '/v1/clusters/:cluster/plan': {
    requestBody: { required: true, content: json({ type: 'array', items: ref('Event') }) },
  },
  '/v1/clusters/:cluster/commands': {
    responses: { 200: { description: 'Success.', content: json({ type: 'array', items: ref('Command') }) } },
  },
};

function operation({ path, scope, summary, query, body, returns }: Route) {
  const { properties = {}, required = [] } = embedded(z.object(query));
  const binding = BINDINGS[path];
  return {
    summary,
    security: scope === 'none' ? [] : [{}, ...[scope].flat().map((one) => ({ token: [one] }))],
    parameters: [
      ...[...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
        name,
        in: 'path',
        required: true,
        schema: { type: 'string' },
      })),
      ...Object.entries(properties).map(([name, schema]) => ({
        name,
        in: 'query',
        required: required.includes(name),
        schema,
      })),
      ...(binding?.parameters ?? []),
    ],
    requestBody: binding?.requestBody ?? (body && { required: true, content: json(embedded(body)) }),
    responses: {
      200: { description: 'Success.', content: returns && contentOf(returns) },
      ...binding?.responses,
      default: { description: 'Refused.', content: { 'application/problem+json': { schema: ref('Problem') } } },
    },
  };
}

export function openApi(routes: Route[]) {
  const { events, commands } = messages();
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operation(route) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'allot', version: manifest.version, description: manifest.description },
    servers: [{ url: `http://127.0.0.1:${DEFAULT_PORT}` }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer', description: 'Needed once ALLOT_TOKENS is set.' } },
      schemas: {
        Event: embedded(anyOf(events)),
        Command: embedded(anyOf(commands)),
        Receipt: embedded(receipt),
        Problem: embedded(problem),
      },
    },
  };
}
