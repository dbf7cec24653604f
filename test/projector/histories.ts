// Writes ledgers a piece at a time, so that a projector can follow.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { FileLedger } from '../../src/ledger/file.ts';
import { Progress } from '../../src/worker/recovery.ts';
import { Worker } from '../../src/worker/worker.ts';

export function scratchDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'allot-sql-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** A worker that writes to a file ledger. */
export class Author {
  worker = new Worker();
  entries = [];
  now = Date.parse('2020-01-01T00:00:00Z');
  ledger;
  #progress = new Progress();
  #sent = 0;

  static async open(directory = scratchDirectory()) {
    const author = new Author();
    author.ledger = await FileLedger.open(directory);
    onTestFinished(() => author.ledger.close());
    return author;
  }

  cluster(name = 'default') {
    return this.worker.machines.get(name)?.cluster;
  }

  send(type, data, { cluster = 'default', actor, ...attributes } = {}) {
    const event = { specversion: '1.0', id: `e${++this.#sent}`, source: 'test', subject: cluster, type, data };
    return this.worker.take({ event: { ...event, ...attributes }, actor, origin: { via: 'http' } }, this.now);
  }

  decide() {
    while (this.worker.decide(this.now));
  }

  /** Decides and acknowledges until no command is open. */
  settle() {
    for (this.decide(); this.cluster().commands.size > 0; this.decide()) {
      this.now += 1000;
      for (const command of [...this.cluster().commands.keys()]) {
        this.send('command.succeeded', { command }, { actor: 'executor' });
      }
    }
  }

  /** Entries that were made elsewhere can be given; the worker then folds them. */
  async commit({ snapshot = false, given = [] } = {}) {
    for (const sealed of given) this.worker.replay(sealed);
    const entries = [...given, ...this.worker.drain()];
    this.entries.push(...entries);
    const span = await (await this.ledger.writer(0)).append({ entries });
    this.#progress.advance(span, entries[0]?.hash, 0);
    if (snapshot) await this.#progress.snapshot(this.worker, this.ledger, 0);
  }
}

function randomOf(seed) {
  let state = seed * 7919 + 1;
  const below = (n) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return Math.floor((state / 2 ** 32) * n);
  };
  return { below, pick: (items) => items[below(items.length)] };
}

function randomEvent({ below, pick }, cluster) {
  const node = `n${below(8)}`;
  const zone = `z${below(3)}`;
  const workload = `w${below(5)}`;
  const replica = pick([...(cluster?.replicas.keys() ?? [])]) ?? 'none';
  const stateful = workload > 'w2';
  const join = ['node.joined', { node, zone: `z${node[1] % 3}`, capacity: { cpu: 4 + below(5), memory: '16Gi' } }];
  const deploy = [
    'deploy.requested',
    {
      workload,
      stateful,
      replicas: 1 + below(4),
      revision: below(2),
      resources: { cpu: pick([0.5, 1, 3]), memory: '1Gi' },
      ...(workload === 'w4' && { primaries: 1, primaryResources: { memory: '6Gi' } }),
      ...(workload === 'w0' && { once: true }),
    },
  ];
  return pick([
    join,
    join,
    join,
    deploy,
    deploy,
    ['node.failed', { node, fenced: below(3) === 0 }],
    ['node.recovered', { node }],
    ['node.recovered', { node }],
    ['node.cordoned', { node }],
    ['node.uncordoned', { node }],
    ['drain.requested', { node }],
    ['node.removed', { node, deleteData: true }],
    [pick(['zone.lost', 'zone.restored', 'zone.restored']), { zone }],
    ['undeploy.requested', { workload, deleteData: true }],
    ['replica.observed', { workload, node }],
    ['replica.failed', { replica }],
    ['replica.completed', { replica }],
    ['move.requested', { replica }],
    ['promotion.scored', { workload: 'w4', node, score: below(10) }],
    ['policy.changed', pick([{ overcommit: { cpu: 1 + below(2) } }, { spares: below(2) }, { statefulGrace: '10s' }])],
  ]);
}

/** Gives a function that adds so many random events to two clusters, whose executor is late or fails. */
export function randomHistory(author, seed) {
  const random = randomOf(seed);
  return (events) => {
    for (let i = 0; i < events; i++) {
      const cluster = random.pick(['default', 'default', 'other']);
      author.now += random.pick([0, 1, 1000, 45_000]);
      author.send(...randomEvent(random, author.cluster(cluster)), { cluster });
      author.decide();
      for (const command of [...author.cluster(cluster).commands.keys()]) {
        const fate = random.below(10);
        if (fate < 7) author.send(fate === 0 ? 'command.failed' : 'command.succeeded', { command }, { cluster });
      }
      author.decide();
    }
  };
}
