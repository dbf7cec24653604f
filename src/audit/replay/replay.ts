// Decides a ledger's events again, under today's allocator and perhaps another policy.
import { Cluster } from '../../cluster/cluster.ts';
import { evolve } from '../../cluster/evolve.ts';
import type { Entry, Sealed } from '../../contract/entries.ts';
import { NotFound } from '../../contract/errors.ts';
import { unknownName } from '../../contract/fields.ts';
import { isBy, type Moment, requireWithin } from '../../contract/moment.ts';
import { type ClusterReplay, type PolicyChange, Rerun } from './rerun.ts';

export interface ReplayOptions {
  /** Without one, every cluster is replayed. */
  cluster?: string;
  /** These fields hold throughout, whatever the recorded events set them to. */
  policy: PolicyChange;
  /** Up to here the history is taken as it was recorded. */
  since?: Moment;
  until?: Moment;
  /** How many of each kind of difference are listed. */
  limit: number;
}

interface Run {
  recorded: Cluster;
  rerun?: Rerun;
  began: string;
  last: Entry;
}

export async function replay(ledger: AsyncIterable<Sealed[]>, options: ReplayOptions): Promise<ClusterReplay[]> {
  const { cluster: wanted, policy, since, until, limit } = options;
  const runs = new Map<string, Run>();
  const rerunOf = (run: Run) => {
    run.rerun ??= new Rerun(run.recorded, policy, limit);
    return run.rerun;
  };
  for await (const entries of ledger) {
    for (const sealed of entries) {
      const { entry } = sealed;
      const run = runs.get(entry.cluster) ?? { recorded: new Cluster(entry.cluster), began: entry.time, last: entry };
      runs.set(entry.cluster, run);
      run.last = entry;
      if ((wanted ?? entry.cluster) !== entry.cluster || !isBy(entry, until)) continue;
      if (entry.position === 1 || (since && isBy(entry, since))) evolve(run.recorded, sealed);
      else rerunOf(run).take(sealed);
    }
  }
  const chosen = [...runs].filter(([name]) => (wanted ?? name) === name);
  if (chosen.length === 0) throw new NotFound(unknownName('cluster', wanted ?? 'default', runs.keys()));
  return chosen.map(([name, run]) => {
    for (const moment of [since, until]) if (moment) requireWithin(moment, name, run.began, run.last);
    return rerunOf(run).finish();
  });
}
