import type { EventInput } from '../contract/events.ts';
import { type Importer, Transcript } from './transcript.ts';

export const SYSTEMS = ['ganeti', 'pacemaker', 'kubernetes'] as const;
export type System = (typeof SYSTEMS)[number];

/** Each is loaded only when it is asked for, with its own parser. */
const IMPORTERS: Record<System, () => Promise<Importer>> = {
  pacemaker: async () => (await import('./pacemaker/import.ts')).importPacemaker,
  ganeti: async () => (await import('./ganeti/import.ts')).importGaneti,
  kubernetes: async () => (await import('./kubernetes/import.ts')).importKubernetes,
};

const freeze = (frozen: boolean): EventInput => ({ type: 'policy.changed', data: { frozen } });

/**
 * Another system's cluster as events. They freeze the cluster first, so that nothing is started
 * before all that already runs has been adopted. Throws ImportError if the text is wrong or damaged.
 */
export async function importCluster(system: System, text: string, { thaw = false } = {}) {
  const transcript = new Transcript();
  (await IMPORTERS[system]())(text, transcript);
  return {
    events: [freeze(true), ...transcript.events, ...(thaw ? [freeze(false)] : [])],
    notes: [...transcript.notes],
  };
}
