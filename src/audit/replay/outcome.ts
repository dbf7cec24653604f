// What is compared between the recorded run and the replay.
import type { Cluster } from '../../cluster/cluster.ts';
import { compareText } from '../../cluster/node.ts';
import type { CommandType, Reason } from '../../contract/commands.ts';
import { type Entry, isCommand } from '../../contract/entries.ts';
import type { Side } from './twins.ts';

export type Both<T> = Record<Side, T>;

/** How many there were, and the first of them. */
export interface Sample<T> {
  count: number;
  first: T[];
}

/** Counts one run's commands, and the time for which its replicas were missing. */
export class Tally {
  readonly commands = new Map<string, { type: CommandType; reason: Reason; count: number }>();
  readonly #missing = new Map<string, number>();
  #missingNow = 0;
  #missedMs = 0;
  #since: number;

  constructor({ workloads, now }: Cluster) {
    this.#since = now;
    for (const { name, waiting } of workloads.values()) if (waiting) this.#setMissing(name, waiting.missing, now);
  }

  add(entry: Entry): void {
    if (entry.kind !== 'decision') return;
    for (const step of entry.steps) {
      if (step.type === 'workload.waiting') {
        this.#setMissing(step.data.workload, step.data.missing, Date.parse(entry.time));
      }
      if (!isCommand(step)) continue;
      const { type, data } = step;
      const key = `${type} ${data.reason}`;
      this.commands.set(key, { type, reason: data.reason, count: (this.commands.get(key)?.count ?? 0) + 1 });
    }
  }

  /** Summed over replicas. */
  missedMs(now: number): number {
    return this.#missedMs + this.#missingNow * (now - this.#since);
  }

  #setMissing(workload: string, missing: number, now: number): void {
    this.#missedMs = this.missedMs(now);
    this.#since = now;
    this.#missingNow += missing - (this.#missing.get(workload) ?? 0);
    if (missing > 0) this.#missing.set(workload, missing);
    else this.#missing.delete(workload);
  }
}

export type CommandCount = { type: CommandType; reason: Reason } & Both<number>;

export function commandCounts({ recorded, replayed }: Both<Tally>): CommandCount[] {
  return [...new Map([...recorded.commands, ...replayed.commands])]
    .sort(([a], [b]) => compareText(a, b))
    .map(([key, { type, reason }]) => ({
      type,
      reason,
      recorded: recorded.commands.get(key)?.count ?? 0,
      replayed: replayed.commands.get(key)?.count ?? 0,
    }));
}

/** Where a workload has a replica at the end of one run, and not of the other. */
export type PlacementDifference = { workload: string } & Both<{ node: string; primary: boolean }[]>;

function placementDifference(clusters: Both<Cluster>, workload: string): PlacementDifference {
  const balance = new Map<string, { node: string; primary: boolean; surplus: number }>();
  for (const side of ['recorded', 'replayed'] as const) {
    for (const { node, role, ending } of clusters[side].workloads.get(workload)?.copies ?? []) {
      if (ending) continue;
      const primary = role === 'primary';
      const key = `${node.name}\0${primary}`;
      const surplus = (balance.get(key)?.surplus ?? 0) + (side === 'recorded' ? 1 : -1);
      balance.set(key, { node: node.name, primary, surplus });
    }
  }
  const places = [...balance.values()].sort((a, b) => compareText(a.node, b.node));
  const only = (sign: number) =>
    places.flatMap(({ surplus, ...place }) => Array.from({ length: surplus * sign }, () => place));
  return { workload, recorded: only(1), replayed: only(-1) };
}

export function placementDifferences(clusters: Both<Cluster>, limit: number): Sample<PlacementDifference> {
  const names = new Set([...clusters.recorded.workloads.keys(), ...clusters.replayed.workloads.keys()]);
  const differences = [...names]
    .sort(compareText)
    .map((workload) => placementDifference(clusters, workload))
    .filter(({ recorded, replayed }) => recorded.length + replayed.length > 0);
  return { count: differences.length, first: differences.slice(0, limit) };
}
