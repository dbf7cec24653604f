import { DEFAULT_POLICY, type Policy } from '../contract/policy.ts';
import type { Rebalance, Rebalanced } from './fold/rebalance.ts';
import type { Node, Zone } from './node.ts';
import type { Head, OpenCommand, Outcome } from './open-command.ts';
import type { Copy, Replica } from './replica.ts';
import { Seen } from './seen.ts';
import { ResourceNames } from './size.ts';
import type { Workload } from './workload.ts';

/**
 * Hears what the fold touches, gone things included. It is told in the middle of a change, so it should only take
 * note, and read the state once the entry is folded.
 */
export interface Observer {
  /** `facts`: it joined, joined again or was removed. `status`: anything else that an event or a fence says of it. */
  node?(node: Node, change: 'facts' | 'status'): void;
  /** What it holds or reserves. Unless it `eased`, the change only added to that. */
  load?(node: Node, eased: boolean): void;
  /** Its own record: a request, a notice, a failure. */
  workload?(workload: Workload): void;
  /** A copy, or its replica's command. It is gone if `copy.workload.copies` no longer has it. */
  copy?(copy: Copy): void;
  command?(command: OpenCommand, state: 'open' | Outcome): void;
  /** The policy, or the choice of spares. */
  policy?(): void;
}

/** What a snapshot keeps of the cluster itself. */
export interface ClusterRecord {
  head: Head;
  /** The start of its first entry's hash. Command ids carry it, so a new ledger never repeats an old one's ids. */
  incarnation: string;
  policy: Policy;
  policyChangedBy: number;
  /** The last command's. */
  sequence: number;
  /** The highest epoch of any workload that is gone. A new one begins there, so a name's epoch never falls. */
  epochFloor: number;
  spares: string[];
  /** Nodes that were asked for and have not joined. */
  orders: { index: number; workload: string }[];
  rebalance: Rebalance | undefined;
  rebalanced: Rebalanced | undefined;
  /** The allocator threw, and no workload was to blame. */
  fault: string | undefined;
}

/** One cluster's state. Only the fold changes it. */
export class Cluster implements ClusterRecord {
  readonly name: string;
  head: Head;
  incarnation = '';
  policy = DEFAULT_POLICY;
  policyChangedBy = 0;
  sequence = 0;
  epochFloor = 0;
  spares: string[] = [];
  orders: ClusterRecord['orders'] = [];
  rebalance: Rebalance | undefined = undefined;
  rebalanced: Rebalanced | undefined = undefined;
  fault: string | undefined = undefined;

  /** The head's time, in milliseconds. */
  now = 0;
  readonly resources = new ResourceNames();
  readonly nodes = new Map<string, Node>();
  readonly zones = new Map<string, Zone>();
  readonly workloads = new Map<string, Workload>();
  readonly replicas = new Map<string, Replica>();
  /** The open ones by id, in the order of their sequence. */
  readonly commands = new Map<string, OpenCommand>();
  /** Live voluntary commands. */
  moving = 0;
  /** Copies and holds of exclusive workloads. */
  exclusives = 0;
  readonly seen = new Seen();
  /** The commands that the entry being folded has made void. */
  voided: OpenCommand[] = [];
  observers: Observer[] = [];

  constructor(name: string) {
    this.name = name;
    this.head = { cluster: name, position: 0, time: new Date(0).toISOString(), hash: '' };
  }

  /** For names that the fold was promised: an accepted event or a recorded step names only what exists. */
  node(name: string): Node {
    return this.nodes.get(name) ?? missing('node', name);
  }

  workload(name: string): Workload {
    return this.workloads.get(name) ?? missing('workload', name);
  }

  zone(name: string): Zone {
    return this.zones.get(name) ?? missing('zone', name);
  }

  /** False once the node has been removed, even if another has taken its name. */
  has(node: Node): boolean {
    return this.nodes.get(node.name) === node;
  }

  /** Those declared lost, and those with most of their nodes down while another zone stands. */
  lostZones(): Zone[] {
    const zones = [...this.zones.values()];
    const stricken = zones.filter((zone) => zone.declaredLost || (zone.down >= 3 && zone.down * 2 > zone.nodes.size));
    return stricken.length < zones.length ? stricken : stricken.filter((zone) => zone.declaredLost);
  }

  touchNode(node: Node, change: 'facts' | 'status') {
    for (const observer of this.observers) observer.node?.(node, change);
  }

  touchLoad(node: Node, eased = true) {
    for (const observer of this.observers) observer.load?.(node, eased);
  }

  touchWorkload(workload: Workload) {
    for (const observer of this.observers) observer.workload?.(workload);
  }

  touchCopy(copy: Copy) {
    for (const observer of this.observers) observer.copy?.(copy);
  }

  touchCommand(command: OpenCommand, state: 'open' | Outcome) {
    for (const observer of this.observers) observer.command?.(command, state);
  }

  touchPolicy() {
    for (const observer of this.observers) observer.policy?.();
  }
}

export function missing(what: string, name: string): never {
  throw new Error(`the state has no ${what} ${JSON.stringify(name)}`);
}
