import { PassThrough } from 'node:stream';
import * as z from 'zod';
import { fields } from '../../contract/fields.ts';
import { route } from '../route.ts';

export const projectionRoutes = [
  route({
    method: 'POST',
    path: '/v1/sql',
    scope: 'read',
    summary: 'Run one read-only statement on the SQL views.',
    body: fields({ query: z.string() }),
    returns: z.object({
      columns: z.array(z.string()),
      rows: z.array(z.array(z.unknown())),
      behind: z.boolean().optional().describe('The newest entries of the ledger are not in the answer.'),
    }),
    answer: ({ body }, { projection }) => projection.query(body.query),
  }),
  route({
    method: 'POST',
    path: '/v1/rebuild',
    scope: 'admin',
    summary: 'Make the projection again. JSON Lines tell the progress, and the last has `finished` or `error`.',
    body: fields({}),
    returns: 'application/jsonl',
    answer({ reply }, { projection }) {
      const news = new PassThrough();
      const line = (value: object) => `${JSON.stringify(value)}\n`;
      void projection
        .rebuild((progress) => news.writableNeedDrain || news.write(line(progress)))
        .then(
          () => news.end(line({ finished: true })),
          (error: Error) => news.end(line({ error: error.message })),
        );
      return reply.type('application/jsonl').send(news);
    },
  }),
];
