import * as z from 'zod';
import { workloadSpec } from '../../contract/workload.ts';
import { type Route, route } from '../route.ts';
import { asyncApi } from './asyncapi.ts';
import { anyOf, eventFile, jsonSchema, messages } from './messages.ts';
import { openApi } from './openapi.ts';

/** Every description that allot gives of itself. `routes` is asked late, since these are among them. */
export const specs = (routes: () => Route[]) => [
  { name: 'openapi', summary: 'This API, as OpenAPI 3.1.', make: () => openApi(routes()) },
  { name: 'asyncapi', summary: 'The Kafka topics, as AsyncAPI 3.0.', make: asyncApi },
  { name: 'event', summary: 'An event, as JSON Schema.', make: () => jsonSchema(anyOf(messages().events)) },
  { name: 'command', summary: 'A command, as JSON Schema.', make: () => jsonSchema(anyOf(messages().commands)) },
  { name: 'notice', summary: 'A notice, as JSON Schema.', make: () => jsonSchema(anyOf(messages().notices)) },
  {
    name: 'event-file',
    summary: 'A list of events in the short form, as JSON Schema.',
    make: () => jsonSchema(eventFile()),
  },
  { name: 'workload', summary: 'A workload, as JSON Schema.', make: () => jsonSchema(workloadSpec) },
];

export const specRoutes = (routes: () => Route[]) =>
  specs(routes).map(({ name, summary, make }) => {
    let made: object | undefined;
    return route({
      method: 'GET',
      path: `/v1/specs/${name}.json`,
      scope: 'none',
      summary,
      returns: z.looseObject({}),
      answer() {
        made ??= make();
        return made;
      },
    });
  });
