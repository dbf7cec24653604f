import type { IssuedCommand } from '../contract/entries.ts';
import type { Node } from './node.ts';
import type { Copy, CopyRole, CopyState } from './replica.ts';

/** The last entry that a cluster has folded. `hash` is empty only while that entry is being made. */
export interface Head {
  readonly cluster: string;
  readonly position: number;
  readonly time: string;
  hash: string;
}

export type Outcome = 'succeeded' | 'failed' | 'void';

export interface OpenCommand {
  readonly issued: IssuedCommand;
  /** The entry that holds it. */
  readonly entry: Head;
  /** Where it runs; for a move, the target. */
  node: Node | undefined;
  /** The copy on that node. */
  readonly copy: Copy | undefined;
  /** For a move, the copy that it leaves. */
  readonly source: Copy | undefined;
  /** What a failure puts back. Without it the command made the copy, and a failure drops it. */
  readonly before: { state: CopyState; role: CopyRole; stale: boolean } | undefined;
  /** Its node has gone down since. A late answer counts, but nothing waits for one. */
  stalled: boolean;
}

/** It starts a replica that takes no other's place. */
export const addsReplica = ({ issued, before }: OpenCommand) => issued.type === 'start' && !before && !issued.replaces;
