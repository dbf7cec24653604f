import { expect, onTestFinished, test } from 'vitest';
import { brokers, freshDatabase, freshPrefix, withKafka, withServers } from '../servers/servers.ts';
import { examplesIn, runExamples } from '../support/docs.ts';
import { QUICK_START } from '../support/examples.ts';
import { allot, start, startServe } from '../support/serve.ts';

withKafka('with a worker and no serve', () => {
  test('publish and exec go through Kafka, and so does the kcat example', async () => {
    const env = { KAFKA_BROKERS: brokers, KAFKA_TOPIC_PREFIX: freshPrefix() };
    expect((await allot(['migrate'], { env })).status).toBe(0);
    const worker = start(['worker'], { env });
    const examples = examplesIn('docs/http.md').filter(({ code }) => code.includes('kcat'));
    const own = (code) => code.replaceAll('-t allot.', `-t ${env.KAFKA_TOPIC_PREFIX}.`);
    await runExamples(
      examples.map((example) => ({ ...example, code: own(example.code) })),
      env,
    );

    const published = await allot(['publish', ...QUICK_START.slice(0, 2)], { env });
    expect(published).toEqual({ status: 0, stdout: '9 events: 9 accepted.\n', stderr: '' });
    expect((await allot(['send', 'node.failed', 'node=none'], { env })).stderr).toContain('rejected as impossible');
    const executed = await allot(['exec', '--idle', '2s', '--quiet', 'true'], { env });
    expect(executed).toEqual({ status: 0, stdout: '', stderr: '10 commands succeeded, 0 failed.\n' });
    worker.child.kill();
  });
});

withServers('two serves on several partitions', () => {
  test('one with only the API reads at once what the other took', async () => {
    const database = await freshDatabase();
    const env = { KAFKA_BROKERS: brokers, KAFKA_TOPIC_PREFIX: freshPrefix(), DATABASE_URL: database.url };
    expect((await allot(['migrate', '--partitions', '2'], { env })).status).toBe(0);
    const [whole, api] = await Promise.all([startServe({ env }), startServe({ env, args: ['--api-only'] })]);
    onTestFinished(database.drop);
    for (const [cluster, writer, reader] of [
      ['a', api, whole],
      ['d', whole, api],
    ]) {
      await writer.allot(['publish', '--cluster', cluster, ...QUICK_START.slice(0, 2)]);
      const status = async (...at) =>
        JSON.parse((await reader.allot(['status', '--json', '--cluster', cluster, ...at])).stdout);
      expect((await status()).totals).toMatchObject({ nodes: 6, workloads: 2 });
      expect((await status('--at', '4')).totals).toMatchObject({ nodes: 2, workloads: 0 });
    }
    const counted = await api.allot(['sql', '--json', 'select count(*)::int as n from allot.nodes']);
    expect(JSON.parse(counted.stdout)).toEqual([{ n: 12 }]);
    expect((await Promise.all([api.stop(), whole.stop()])).map(({ status }) => status)).toEqual([0, 0]);
  });
});
