// The worker's core with no transport around it, and an executor that answers at once.
import { Worker } from '../../src/worker/worker.ts';
import { cloudEvent } from '../rig/fleets.ts';

const HOUR = 3_600_000;

export function cpuMillisOf(work) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

export class BareWorker {
  worker = new Worker();
  now = 0;

  get cluster() {
    return this.worker.machines.get('default').cluster;
  }

  take(events) {
    for (const event of events) {
      const receipt = this.worker.take({ event: cloudEvent(event) }, this.now);
      if (receipt.status !== 'accepted') throw new Error(JSON.stringify(receipt));
      this.worker.drain();
    }
  }

  /** Takes the events, and then decides and answers until nothing is left to do. Gives the number of commands. */
  play(events) {
    this.take(events);
    const before = this.cluster.sequence;
    for (let isBusy = true; isBusy; ) {
      isBusy = this.worker.decide(this.now);
      this.take([...this.cluster.commands.keys()].map((command) => ['command.succeeded', { command }]));
      this.worker.drain();
    }
    return this.cluster.sequence - before;
  }

  /** Lets every node settle. */
  wait() {
    this.now += HOUR;
    this.play([]);
  }
}
