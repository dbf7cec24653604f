import type { Cluster } from '../../cluster/cluster.ts';
import { Mirror } from '../../cluster/mirror.ts';
import { InputError } from '../../contract/errors.ts';
import type { Machine } from '../../worker/machine.ts';
import { Worker } from '../../worker/worker.ts';

export type Trial<T> = (machine: Machine, worker: Worker) => T;

/** A worker on a mirror of a cluster. Between trials its allocator stays warm. */
export class Sandbox {
  readonly mirror: Mirror;
  readonly #worker = new Worker();
  readonly #machine: Machine;

  constructor(original: Cluster) {
    this.mirror = new Mirror(original);
    this.#machine = this.#worker.adopt(this.mirror.image);
  }

  run<T>(trial: Trial<T>): T {
    this.mirror.refresh();
    try {
      return trial(this.#worker.wake(this.#machine), this.#worker);
    } catch (error) {
      // A fold that was cut short may have told no observer. A caller's mistake is found before anything is changed.
      if (!(error instanceof InputError)) this.mirror.detach();
      throw error;
    } finally {
      this.#worker.drain();
    }
  }
}
