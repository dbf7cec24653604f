import { route } from '../route.ts';

export const healthRoutes = [
  route({
    method: 'GET',
    path: '/livez',
    scope: 'none',
    summary: 'Answers 200 while the process runs.',
    returns: 'text/plain',
    answer: ({ reply }) => reply.send('alive\n'),
  }),
  route({
    method: 'GET',
    path: '/healthz',
    scope: 'none',
    summary: 'Answers 200 when it can take events and answer reads, and else 503.',
    returns: 'text/plain',
    answer: ({ reply }, { isReady }) => (isReady() ? reply.send('ready\n') : reply.code(503).send('not ready\n')),
  }),
  route({
    method: 'GET',
    path: '/metrics',
    scope: 'read',
    summary: 'Prometheus metrics.',
    returns: 'text/plain',
    answer: async ({ reply }, { metrics }) => reply.type(metrics.contentType).send(await metrics.metrics()),
  }),
];
