// The ledger's format. An entry is written once and read for ever: add to these types, and change nothing in them.
import type { Command, Notice, RejectionReason } from './commands.ts';
import type { Identified } from './envelope.ts';
import type { Policy } from './policy.ts';
import type { RebalanceMemo } from './rebalance.ts';

export const FORMAT = 1;

/** Where an input came from. */
export type Origin = { via: 'kafka'; topic: string; partition: number; offset: string } | { via: 'http' | 'file' };

/** Why a node won: its rank among the candidates. */
export interface Why {
  /** Replicas of the workload that were already in its domain, for each label of `spread`. */
  spread?: Record<string, number>;
  /** Positions in `prefer` of the rules that were given up. */
  gaveUp?: number[];
  score?: number;
  /** The node's fill before the placement. */
  fill: number;
}

/** What the allocator meant by a command, beyond what the executor is told. */
export interface Intent {
  /** Positions of the events at its root. */
  causes: number[];
  why?: Why;
  /** It counts against `maxMoves` and `maxDisrupted`. */
  voluntary?: boolean;
  /** For `start`: the replica whose place it takes. */
  replaces?: string;
  /** For `start`, `move` and `demote`: the replica that is to get the role, for which room is held. */
  heir?: string;
}

export type IssuedCommand = Command & Intent & { id: string; sequence: number };

export type WorkloadNotice = Extract<Notice, { type: `workload.${string}` }>;

/** Steps that tell no one anything, but bind later decisions. */
export type Memo =
  | RebalanceMemo
  /** `preempts`: replicas are stopped for it. */
  | { type: 'room.held'; data: { workload: string; node: string; withRole: boolean; preempts?: true } }
  | { type: 'room.released'; data: { workload: string; node: string } }
  | { type: 'spares.chosen'; data: { nodes: string[] } }
  /** The allocator threw. The workload, or else the cluster, is set aside until an event about it. */
  | { type: 'allocator.failed'; data: { workload?: string; error: string } };

export type Step = IssuedCommand | WorkloadNotice | Memo;

export const isCommand = (step: Step): step is IssuedCommand => 'sequence' in step;
export const isNotice = (step: Step): step is WorkloadNotice => step.type.startsWith('workload.');

interface Sent {
  origin?: Origin;
  /** The authenticated sender. */
  actor?: string;
}

export type Fact =
  /** A cluster's first entry. */
  | { kind: 'opened'; policy: Policy }
  | ({ kind: 'event'; event: Identified; digest: string } & Sent)
  | ({
      kind: 'rejection';
      event: { id?: string; source?: string; type?: string };
      reason: RejectionReason;
      message: string;
      /** The start of the input, as JSON with everything unstorable escaped. */
      excerpt?: string;
    } & Sent)
  /** Input expired before any worker read it. */
  | { kind: 'gap'; message: string }
  | { kind: 'tick' }
  | { kind: 'decision'; allocator: number; steps: Step[] };

export type Entry = {
  v: typeof FORMAT;
  cluster: string;
  /** Counts from 1 in each cluster, without gaps. */
  position: number;
  /** The worker's stamp, which never decreases. */
  time: string;
  /** The hash of the entry before; empty for the first. */
  prev: string;
  /** Commands that this entry made void. The fold works that out; it stands here for readers that hold no state. */
  voided?: string[];
} & Fact;

/** An entry with the exact bytes that the ledger holds, and their hash. */
export interface Sealed {
  entry: Entry;
  line: string;
  hash: string;
}
