// The read-only page. Its files hold no data, so they need no token; what it then asks for does.
import { readFile } from 'node:fs/promises';
import * as z from 'zod';
import { nowAt, statusOf } from '../audit/status/status.ts';
import type { Status } from '../contract/api/status.ts';
import { LIMITS } from '../contract/limits.ts';
import { at, type Route, route } from '../http/route.ts';
import { type Topology, topologyOf } from './topology.ts';

/** The build puts them beside the bundle that this module is part of. */
const BUILT = new URL('web/', import.meta.url);
const PROBLEMS_OF_A_KIND = 20;

const FILES = [
  { path: '/', file: 'index.html', type: 'text/html' },
  { path: '/assets/page.js', file: 'page.js', type: 'text/javascript' },
  { path: '/assets/style.css', file: 'style.css', type: 'text/css' },
  { path: '/assets/icon.svg', file: 'icon.svg', type: 'image/svg+xml' },
];

/** With Trusted Types required and none allowed, the browser refuses to parse any string as markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

export type Overview = Topology & Pick<Status, 'totals' | 'problems'>;

const name = z.string().max(LIMITS.nameLength).optional();
const page = z.coerce.number().int().min(1).optional();

export const pageRoutes: Route[] = [
  ...FILES.map(({ path, file, type }) =>
    route({
      method: 'GET',
      path,
      scope: 'none',
      summary: 'A file of the web page.',
      answer: async ({ reply }) =>
        reply
          .headers({ 'content-security-policy': POLICY, 'referrer-policy': 'no-referrer' })
          .type(`${type}; charset=utf-8`)
          .send(await readFile(new URL(file, BUILT))),
    }),
  ),
  route({
    method: 'GET',
    path: '/v1/clusters/:cluster/overview',
    scope: 'read',
    summary: 'What the web page draws. Its shape may change with the page.',
    query: { at, search: name, zonesPage: page, zone: name, page, node: name },
    answer: ({ cluster, query }, { model }) =>
      model.read(cluster, query.at, (state): Overview => {
        const { totals, problems } = statusOf(state, {
          now: nowAt(query.at),
          limit: PROBLEMS_OF_A_KIND,
        });
        return { totals, problems, ...topologyOf(state, query) };
      }),
  }),
];
