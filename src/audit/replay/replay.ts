// Decides a ledger's events again, under today's allocator and perhaps another policy.

import { Cluster } from '../../cluster/cluster.ts';
import { evolve } from '../../cluster/evolve.ts';
import type { Sealed } from '../../contract/entries.ts';
import { InputError } from '../../contract/errors.ts';
import { isBy, type Moment } from '../../contract/moment.ts';
import { Spans } from '../spans.ts';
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
}

const comesAfter = (a: Moment, b: Moment) =>
  'position' in a ? 'position' in b && a.position > b.position : 'time' in b && a.time > b.time;

export async function replay(ledger: AsyncIterable<Sealed[]>, options: ReplayOptions): Promise<ClusterReplay[]> {
  const { cluster: wanted, policy, since, until, limit } = options;
  if (since && until && comesAfter(since, until))
    throw new InputError('--since is after --at, so there is nothing to replay');
  const runs = new Map<string, Run>();
  const spans = new Spans();
  const runOf = (name: string) => {
    const run = runs.get(name) ?? { recorded: new Cluster(name) };
    runs.set(name, run);
    return run;
  };
  const rerunOf = (run: Run) => {
    run.rerun ??= new Rerun(run.recorded, policy, limit);
    return run.rerun;
  };
  for await (const entries of ledger) {
    for (const sealed of entries) {
      const { entry } = sealed;
      spans.note(entry);
      if ((wanted ?? entry.cluster) !== entry.cluster || !isBy(entry, until)) continue;
      const run = runOf(entry.cluster);
      if (entry.position === 1 || (since && isBy(entry, since))) evolve(run.recorded, sealed);
      else rerunOf(run).take(sealed);
    }
  }
  const chosen = wanted === undefined && spans.clusters.length > 0 ? spans.clusters : [wanted ?? 'default'];
  return chosen.map((name) => {
    spans.require(name, since, until);
    return rerunOf(runOf(name)).finish();
  });
}
