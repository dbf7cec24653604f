import type { Logger } from 'pino';
import { Gauge, type Registry } from 'prom-client';
import type { Report } from '../write/follow.ts';

/** Turns the projector's reports into a log of its changes of state, and into metrics. */
export class Monitor {
  readonly #log: Logger;
  #last: Report | undefined;
  #entries = 0;
  #caughtUpAt = Date.now();

  constructor(log: Logger, metrics: Registry | undefined) {
    this.#log = log;
    const gauge = (name: string, help: string, read: () => number) =>
      new Gauge({
        name: `allot_projector_${name}`,
        help,
        registers: metrics ? [metrics] : [],
        collect() {
          this.set(read());
        },
      });
    const isStandby = () => this.#last?.state === 'standing-by';
    gauge('up', '1 while it is projecting or standing by.', () => Number(this.isReady));
    gauge('standby', '1 while another projector does the work.', () => Number(isStandby()));
    gauge('entries', 'Ledger entries in the database, as of its last write.', () => this.#entries);
    gauge('lag_seconds', 'Time since the database last held the whole ledger; 0 for a standby.', () =>
      isStandby() ? 0 : (Date.now() - this.#caughtUpAt) / 1000,
    );
  }

  get isReady() {
    return this.#last !== undefined && this.#last.state !== 'failing';
  }

  hear(report: Report) {
    const last = this.#last;
    this.#last = report;
    if (report.state === 'projecting') {
      this.#entries = report.entries;
      this.#caughtUpAt = report.caughtUpAt ?? this.#caughtUpAt;
      if (last?.state !== report.state) this.#log.info({ entries: report.entries }, 'projecting the ledger into SQL');
    } else if (report.state === 'standing-by') {
      this.#caughtUpAt = Date.now();
      if (last?.state !== report.state) this.#log.info('another projector is at work; standing by');
    } else if (last?.state !== report.state || last.problem !== report.problem) {
      this.#log.error({ problem: report.problem }, 'the projector cannot go on, and keeps trying');
    }
  }
}
