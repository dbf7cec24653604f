import { Readable } from 'node:stream';
import * as z from 'zod';
import { HISTORY_LIMIT, locate, tellHistory } from '../../audit/history/history.ts';
import { KINDS } from '../../audit/history/subject.ts';
import { LIMITS } from '../../contract/limits.ts';
import { everyLine } from '../../ledger/export.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { at, type Route, route } from '../route.ts';
import { slowAnswer } from '../slow-answer.ts';
import { comparison, history } from '../specs/audit-answers.ts';

/** With room for the index in `WORKLOAD/INDEX`. */
const LONGEST_NAME = LIMITS.nameLength + 11;

async function* exported(ledger: Ledger): AsyncGenerator<string> {
  for await (const lines of everyLine(ledger)) yield `${lines.join('\n')}\n`;
}

export const auditRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/v1/clusters/:cluster/history',
    scope: 'read',
    summary: 'The story of the cluster, or of one workload, replica or node.',
    query: {
      at,
      name: z.string().min(1).max(LONGEST_NAME).optional().describe('A workload, a node, or a replica.'),
      kind: z.enum(KINDS).optional().describe('What the name is of, if that is ambiguous.'),
      before: z.coerce.number().int().min(1).optional().describe('Only what came before this position.'),
      limit: z.coerce.number().int().min(1).max(HISTORY_LIMIT.most).optional().describe('How many of the newest.'),
    },
    returns: history,
    async answer({ cluster, query }, { model, projection }) {
      const located = await model.read(cluster, query.at, (state) => locate(state, query));
      return tellHistory(located, query, (subjects) => Promise.all(subjects.map((one) => projection.history(one))));
    },
  }),
  route({
    method: 'GET',
    path: '/v1/ledger',
    scope: 'read',
    summary: 'The whole ledger, as JSON Lines. If it cannot be read to its end, the connection is broken off.',
    returns: 'application/jsonl',
    answer: ({ reply, signal }, { ledger }) =>
      reply.type('application/jsonl').send(Readable.from(exported(ledger), { objectMode: false, signal })),
  }),
  route({
    method: 'GET',
    path: '/v1/comparison',
    scope: 'read',
    summary: 'Compares every row of the SQL projection with the ledger.',
    returns: comparison,
    answer: ({ reply }, { projection }) => slowAnswer(reply, projection.compare()),
  }),
];
