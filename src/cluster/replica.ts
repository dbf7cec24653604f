// A replica is an identity; a copy is that replica on one node. A replica has two copies while it moves, and until
// the one that it left on a failed node is stopped.
import type { CommandType, Reason } from '../contract/commands.ts';
import type { WorkloadSpec } from '../contract/workload.ts';
import type { Node } from './node.ts';
import type { OpenCommand } from './open-command.ts';
import { NOTHING, type Size, type Vector } from './size.ts';
import type { Workload } from './workload.ts';

export type CopyState = 'starting' | 'ready' | 'halted' | 'retiring' | 'retired' | 'stopping';
export type CopyRole = 'standby' | 'promoting' | 'primary' | 'demoting';

type Stand = Partial<Pick<Copy, 'state' | 'role'>>;

/**
 * The life cycle, drawn in docs/placement.md. Issuing a command puts the copy in a passing state, success completes
 * the step, and failure puts back what was before. A copy in a passing state with no live command is commanded again.
 * Besides, a crash or a fence halts a copy, and a `stop` that succeeds ends it.
 */
export const LIFE_CYCLE: Partial<Record<CommandType, { issued: Stand; succeeded: Stand }>> = {
  start: { issued: { state: 'starting', role: 'standby' }, succeeded: { state: 'ready' } },
  move: { issued: { state: 'starting' }, succeeded: { state: 'ready' } },
  retire: { issued: { state: 'retiring' }, succeeded: { state: 'retired' } },
  unretire: { issued: { state: 'starting' }, succeeded: { state: 'ready' } },
  stop: { issued: { state: 'stopping' }, succeeded: {} },
  promote: { issued: { role: 'promoting' }, succeeded: { role: 'primary' } },
  demote: { issued: { role: 'demoting' }, succeeded: { role: 'standby' } },
};

/** Failed attempts in a row, and the time of the last. */
export interface Retry {
  attempts: number;
  at: number;
}

/** Why something was begun, and the positions of the events at its root. */
export interface Motive {
  reason: Reason;
  causes: number[];
}

export interface Replica {
  readonly id: string;
  readonly index: number;
  copies: Copy[];
  /** It has one open command at most. */
  command: OpenCommand | undefined;
}

/** What a snapshot keeps of a copy, besides its links and sizes. */
export interface CopyRecord {
  state: CopyState;
  role: CopyRole;
  group: number;
  revision: WorkloadSpec['revision'];
  /** The entry that put it on its node, with the sequence and the reason of the command unless it was adopted. */
  placedAt: number;
  placedBy: number;
  placedFor: Reason | undefined;
  /** It has been ready at some time. */
  hasData: boolean;
  /** It was down while another was primary. */
  behind: boolean;
  /** Another copy took its place while its node was down. */
  stale: boolean;
  /** It was stale and has been taken back. */
  returned: boolean;
  /** It is to get the role, and holds the room for it. */
  heir: boolean;
  /** It gave up the role in order to leave, and no other has taken it yet. */
  yielded: boolean;
  /** A deploy ruled out resizing it in place. */
  fixedSize: boolean;
  /** Why its departure was begun. */
  leaving: Motive | undefined;
  request: { to?: string; cause: number } | undefined;
  retry: Retry | undefined;
}

export class Copy implements CopyRecord {
  readonly workload: Workload;
  readonly replica: Replica;
  node: Node;
  size: Size;
  /** The size that an unanswered `update` asks for. */
  resizing: Size | undefined = undefined;
  /** What it takes of its node at present. */
  charged: Vector = NOTHING;
  /** The copy that is to take its place: the target of its move, or its replacement. */
  successor: Copy | undefined = undefined;
  predecessor: Copy | undefined = undefined;

  state: CopyState = 'starting';
  role: CopyRole = 'standby';
  group = 0;
  revision: WorkloadSpec['revision'] = undefined;
  placedAt = 0;
  placedBy = 0;
  placedFor: Reason | undefined = undefined;
  hasData = false;
  behind = false;
  stale = false;
  returned = false;
  heir = false;
  yielded = false;
  fixedSize = false;
  leaving: Motive | undefined = undefined;
  request: CopyRecord['request'] = undefined;
  retry: Retry | undefined = undefined;

  constructor(workload: Workload, replica: Replica, node: Node, size: Size) {
    this.workload = workload;
    this.replica = replica;
    this.node = node;
    this.size = size;
  }

  /** Its replica has a command that can still be expected to finish. */
  get busy() {
    return this.replica.command !== undefined && !this.replica.command.stalled;
  }

  /** It is the source of a move that is under way. */
  get movingAway() {
    return this.successor?.replica === this.replica;
  }

  /** It is past the point of serving, or has been superseded. */
  get ending() {
    const { state } = this;
    return (
      state === 'stopping' || state === 'retiring' || state === 'retired' || (this.stale && this.role === 'standby')
    );
  }

  get serving() {
    return this.state === 'ready' && !this.behind && !this.ending && this.node.reachable;
  }

  get holdsCurrentData() {
    return this.hasData && !this.behind && this.state !== 'retired' && this.state !== 'stopping';
  }

  /** It is primary, or is on the way there. */
  get leads() {
    return this.role === 'primary' || this.role === 'promoting' || this.heir;
  }
}

export const byIndex = (a: Copy, b: Copy) => a.replica.index - b.replica.index;
