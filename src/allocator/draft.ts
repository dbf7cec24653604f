import { reseat } from '../cluster/accounts.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { evolveStep } from '../cluster/fold/steps.ts';
import type { Head, OpenCommand } from '../cluster/open-command.ts';
import type { Command } from '../contract/commands.ts';
import type { Intent, IssuedCommand, Memo, Step, WorkloadNotice } from '../contract/entries.ts';
import { LIMITS } from '../contract/limits.ts';
import type { Choice } from './choice/choose.ts';

/** A decision ends at either limit, so that its entry fits in one Kafka record. The next one continues. */
const MOST_STEPS = 1000;
const MOST_BYTES = 600_000;
const BYTES_OF_A_STEP = 450;

const LONGEST_ERROR = 1000;

const opaqueBytes = new WeakMap<object, number>();

/** The decision being made. Each step is folded at once, so the next one sees its effect. */
export class Draft {
  readonly cluster: Cluster;
  readonly head: Head;
  readonly steps: Step[] = [];
  readonly #before: number;
  #bytes = 0;

  constructor(cluster: Cluster, head: Head, before: number) {
    this.#before = before;
    this.cluster = cluster;
    this.head = head;
  }

  get isFull(): boolean {
    return this.steps.length >= MOST_STEPS || this.#bytes >= MOST_BYTES || this.nextSequence >= this.#before;
  }

  get nextSequence(): number {
    return this.cluster.sequence + 1;
  }

  issue(command: Command & Intent) {
    const sequence = this.nextSequence;
    const step: IssuedCommand = Object.assign(command, { id: `${this.cluster.incarnation}-${sequence}`, sequence });
    this.#add(step, this.#bytesOf(step));
  }

  note(step: WorkloadNotice | Memo) {
    this.#add(step, Buffer.byteLength(JSON.stringify(step)));
  }

  /** Records that the allocator threw, on a workload if one is to blame. */
  fail(error: unknown, workload?: string) {
    this.note({ type: 'allocator.failed', data: { workload, error: String(error).slice(0, LONGEST_ERROR) } });
  }

  /** Sends a `start` or `move` of this very decision to another node, as if that had been chosen at first. */
  retarget(command: OpenCommand, { node, why }: Choice) {
    const { issued, copy, entry, before } = command;
    if (entry !== this.head || !copy || before) throw new Error(`${issued.id} places no new copy in this decision`);
    reseat(this.cluster, copy, node, copy.role);
    command.node = node;
    this.cluster.touchCopy(copy);
    if (issued.type === 'start') issued.data.node = node.name;
    if (issued.type === 'move') issued.data.to = node.name;
    issued.why = why;
  }

  #add(step: Step, bytes: number) {
    evolveStep(this.cluster, step, this.head);
    this.steps.push(step);
    this.#bytes += bytes;
  }

  /** An upper estimate, since writing each step out twice would cost as much as deciding it. */
  #bytesOf(step: IssuedCommand): number {
    const { data } = step;
    const workload = 'replica' in data ? this.cluster.workloads.get(data.workload) : undefined;
    if (!workload || !('replica' in data) || workload.spec.primaries > 1)
      return Buffer.byteLength(JSON.stringify(step));
    const { spec } = workload;
    let opaque = opaqueBytes.get(spec);
    if (opaque === undefined) {
      const parts = [spec.payload, spec.revision, spec.resources, spec.primaryResources, spec.spread];
      opaque = Buffer.byteLength(JSON.stringify(parts)) + 4 * spec.prefer.length;
      opaqueBytes.set(spec, opaque);
    }
    const nodes = 'node' in data ? data.node.length : data.from.length + data.to.length;
    return (
      BYTES_OF_A_STEP +
      opaque +
      spec.primaries * 3 * LIMITS.nameLength +
      3 * (data.workload.length + 2 * data.replica.length + nodes)
    );
  }
}
