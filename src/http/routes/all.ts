import type { Route } from '../route.ts';
import { specRoutes } from '../specs/specs.ts';
import { auditRoutes } from './audit.ts';
import { capacityRoutes } from './capacity.ts';
import { clusterRoutes } from './clusters.ts';
import { eventRoutes } from './events.ts';
import { explainRoutes } from './explain.ts';
import { healthRoutes } from './health.ts';
import { projectionRoutes } from './projection.ts';

export const ROUTES: Route[] = [
  // An endpoint is added by a file in this folder, and a line here.
  ...eventRoutes,
  ...clusterRoutes,
  ...explainRoutes,
  ...capacityRoutes,
  ...projectionRoutes,
  ...auditRoutes,
  ...healthRoutes,
  ...specRoutes(() => ROUTES),
];
