import type { Location } from '../projection.ts';
import type { Store } from './store.ts';

/** Loads only the driver that is needed. */
export async function openStore(location: Location): Promise<Store> {
  if ('url' in location) return (await import('./postgres.ts')).openPostgres(location.url);
  return (await import('./pglite.ts')).openPglite(location.directory);
}
