// What is done to a site. After each, the run waits for placement to go on.
import { rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { until } from './processes.ts';
import { PARTITIONS, run, SESSION_MS } from './site.ts';

/** A process that is writing some partition. */
async function writer(site) {
  return until(async () => {
    const one = site.random.pick(site.workers);
    return (await one.isReady()) && /^allot_worker_partitions [1-9]/m.test(await one.metrics()) && one;
  });
}

async function kill(one) {
  await one.end('SIGKILL');
  one.start();
}

async function pause(one, meanwhile) {
  one.child.kill('SIGSTOP');
  await meanwhile();
  one.child.kill('SIGCONT');
}

async function withAdmin(site, operation) {
  return site.connection.request(async (link) => {
    const admin = link.kafka.admin();
    await admin.connect();
    return operation(admin).finally(() => admin.disconnect());
  });
}

const layout = (site, topics) => withAdmin(site, (admin) => admin.fetchTopicMetadata({ topics }));

async function loseLeader(site, signal) {
  const { nodes } = site.kafka;
  const topic = site.random.pick(['allot.ledger', 'allot.events', 'allot.commands']);
  const leader = nodes[site.random.pick((await layout(site, [topic])).topics[0].partitions).leader];
  await leader.stop(signal);
  if (nodes.length > 1) await site.placesReplicas();
  await leader.start();
  await until(async () =>
    (await layout(site)).topics.every(({ partitions }) => partitions.every(({ isr }) => isr.length === nodes.length)),
  );
}

/** Each with its share of a long run. */
export const INJURIES = {
  'kill -9 a writing worker': [8, async (site) => kill(await writer(site))],
  'kill -9 a projector': [4, (site) => kill(site.random.pick(site.projectors))],
  'kill -9 the API': [2, (site) => kill(site.api)],
  'SIGTERM a writing worker': [
    4,
    async (site) => {
      const one = await writer(site);
      expect(await one.end('SIGTERM'), one.log.slice(-2000)).toBe(0);
      one.start();
    },
  ],
  'pause a writing worker until another has taken over': [
    5,
    async (site) => {
      const one = await writer(site);
      const others = site.processes.filter((other) => other !== one);
      await pause(one, () => site.placesReplicas(others));
    },
  ],
  'pause a projector': [2, (site) => pause(site.random.pick(site.projectors), () => sleep(SESSION_MS))],
  'kill -9 every worker, and let a backlog grow': [
    1,
    async (site) => {
      await Promise.all(site.workers.map((one) => one.end('SIGKILL')));
      await sleep(SESSION_MS);
      for (const one of site.workers) one.start();
    },
  ],
  'abort interleaved transactions of publishers': [
    3,
    async (site) => {
      const link = site.connection.link();
      const open = [];
      for (const id of ['outer', 'inner']) {
        const transaction = await (await link.producer(id)).transaction();
        const event = site.load.event(site.random.pick(site.load.clusters), 'node.failed', { node: 'n0' });
        await transaction.send({
          topic: 'allot.events',
          messages: [{ key: event.subject, value: JSON.stringify(event) }],
        });
        open.unshift(transaction);
      }
      for (const transaction of open) await transaction.abort();
      site.connection.discard(link);
    },
  ],
  'delete the snapshots, and kill -9 a writing worker': [
    1,
    async (site) => {
      await withAdmin(site, async (admin) => {
        await admin.fetchTopicOffsets('allot.snapshots');
        const partitions = PARTITIONS.map((partition) => ({ partition, offset: '-1' }));
        await admin.deleteTopicRecords({ topic: 'allot.snapshots', partitions });
      });
      await kill(await writer(site));
    },
  ],
  'crash PostgreSQL, and keep it down while placement goes on': [
    2,
    async (site) => {
      await site.postgres.server.stop('SIGQUIT');
      await site.placesReplicas();
      await site.postgres.server.start();
    },
  ],
  'restore PostgreSQL from an old dump': [
    1,
    async (site) => {
      const dump = join(tmpdir(), `allot-${crypto.randomUUID()}.dump`);
      const program = (name) => join(site.postgres.programs, name);
      await run(program('pg_dump'), ['-Fc', '-f', dump, site.databaseUrl('allot')]);
      await site.placesReplicas();
      await site.sql('create database restored', 'postgres');
      await run(program('pg_restore'), ['-1', '-d', site.databaseUrl('restored'), dump]).finally(() => rmSync(dump));
      await site.sql('drop database allot with (force)', 'postgres');
      await site.sql('alter database restored rename to allot', 'postgres');
    },
  ],
  'kill -9 a leading broker': [1, (site) => loseLeader(site, 'SIGKILL')],
  'restart a leading broker cleanly': [0.5, (site) => loseLeader(site, 'SIGTERM')],
};
