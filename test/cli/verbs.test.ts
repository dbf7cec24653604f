// publish, send and exec against a real server.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { jsonLines, scratchDirectory, scratchFile, startServe } from '../support/serve.ts';

let serve: Awaited<ReturnType<typeof startServe>>;
beforeAll(async () => {
  serve = await startServe();
});

const joined = (node) => ({ type: 'node.joined', data: { node, capacity: { cpu: 8 } } });
const deployed = (data) => ({ type: 'deploy.requested', data });
const publish = (cluster, events, ...more) =>
  serve.allot(['publish', '-', '--cluster', cluster, ...more], { input: jsonLines(events) });
const status = async (cluster) => JSON.parse((await serve.allot(['status', '--json', '--cluster', cluster])).stdout);
const exec = (cluster, script, ...args) => [
  'exec',
  '--cluster',
  cluster,
  '--idle',
  '1s',
  'sh',
  '-c',
  script,
  '-',
  ...args,
];

test('a file with a malformed event publishes nothing, nor do the files before it', async () => {
  const files = [scratchFile('a.jsonl', jsonLines([joined('a')])), scratchFile('b.yaml', '- type: node.failed')];
  const refused = await serve.allot(['publish', '--cluster', 'malformed', ...files]);
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('b.yaml:1: data.node: is required') });
  expect(readFileSync(join(serve.data, 'ledger.jsonl'), 'utf8')).not.toContain('malformed');
});

test('an impossible event is named by its line, and only events with ids are repeats', async () => {
  const events = [{ id: '1', ...joined('a') }, { type: 'node.failed', data: { node: 'b' } }, joined('c')];
  expect(await publish('mixed', events)).toEqual({
    status: 1,
    stdout: '3 events: 2 accepted, 1 rejected.\n',
    stderr: expect.stringMatching(/^stdin:2: rejected as impossible: data.node: unknown node "b"/),
  });
  const again = JSON.parse((await publish('mixed', events, '--json')).stdout);
  expect(again.map(({ status }) => status)).toEqual(['repeated', 'rejected', 'accepted']);
});

test('a replica that is named by its index is refused with the way to name it', async () => {
  const { status, stderr } = await serve.allot(['send', 'move.requested', 'replica=web/0', '--cluster', 'index']);
  expect([status, stderr]).toEqual([1, expect.stringContaining('give the id that `allot explain` shows')]);
});

test('a long file goes in batches, in order', async () => {
  const events = Array.from({ length: 4500 }, (_, i) => joined(`n${i}`));
  const receipts = JSON.parse((await publish('long', events, '--json')).stdout);
  const positions = receipts.map(({ position }) => position);
  expect([new Set(positions).size, positions]).toEqual([4500, positions.toSorted((a, b) => a - b)]);
});

test('a program gets names as text, on its input and in its variables', async () => {
  const directory = scratchDirectory();
  const name = `$(touch ${directory}/x); \`id\` 'a" b`;
  await publish('names', [joined(name), deployed({ workload: 'w', payload: { a: [1] } })]);
  const script = 'cat > "$1/in"; printf "%s\\n" "$ALLOT_COMMAND" "$ALLOT_NODE" "$ALLOT_PAYLOAD" "to:$ALLOT_TO"';
  const { stdout } = await serve.allot(exec('names', script, directory), { env: { ALLOT_TO: 'inherited' } });
  expect(stdout).toBe(`start\n${name}\n{"a":[1]}\nto:\n`);
  expect(JSON.parse(readFileSync(join(directory, 'in'), 'utf8'))).toMatchObject({
    type: 'start',
    data: { node: name },
  });
  expect(existsSync(join(directory, 'x'))).toBe(false);
  expect((await status('names')).workloads).toMatchObject([{ ready: 1 }]);
});

test('a failure is recorded without the output, and a missing program answers nothing', async () => {
  await publish('failing', [joined('a'), deployed({ workload: 'w' })]);
  const missing = await serve.allot(['exec', '--cluster', 'failing', '--', './no-such-program']);
  expect(missing).toMatchObject({ status: 1, stderr: expect.stringContaining('./no-such-program: it is not found') });
  expect((await status('failing')).totals.openCommands).toBe(1);
  await serve.allot(exec('failing', 'echo hunter2 >&2; exit 3'));
  const ledger = readFileSync(join(serve.data, 'ledger.jsonl'), 'utf8');
  expect([ledger.includes('"error":"exit status 3"'), ledger.includes('hunter2')]).toEqual([true, false]);
});

test('exec outlasts a killed server, and runs nothing twice for that', async () => {
  const directory = scratchDirectory();
  await publish('outage', [joined('a'), deployed({ workload: 'w', replicas: 3 })]);
  const script = 'echo "$ALLOT_COMMAND_ID"; until [ -e "$1/go" ]; do sleep 0.1; done';
  const executor = serve.start(exec('outage', script, directory));
  await expect.poll(() => executor.seen.stdout.split('\n')).toHaveLength(4);
  await serve.stop('SIGKILL');
  const absent = await serve.allot(['send', 'node.failed', 'node=a']);
  expect(absent.stderr).toMatch(/^allot: no answer from .*start `allot serve`, or set ALLOT_URL\n$/);
  scratchFile('go', '', directory);
  await expect.poll(() => executor.seen.stderr).toContain(': done');
  serve = await startServe({ data: serve.data, port: new URL(serve.url).port });
  expect(await executor.done).toMatchObject({ status: 0, stdout: expect.stringMatching(/^(\S+\n){3}$/) });
  expect((await status('outage')).workloads).toMatchObject([{ ready: 3 }]);
});

test('a remedy for the default cluster names it where the shell would send it to another', async () => {
  await publish('default', [joined('a'), { type: 'node.failed', data: { node: 'a' } }]);
  const remedyUnder = async (env) => {
    const { stdout } = await serve.allot(['status', '--json', '--cluster', 'default'], { env });
    return JSON.parse(stdout).problems[0].remedies[0].run;
  };
  expect(await remedyUnder({})).toBe('allot send node.recovered node=a');
  expect(await remedyUnder({ ALLOT_CLUSTER: 'prod' })).toBe('allot send --cluster=default node.recovered node=a');
});
