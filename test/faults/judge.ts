// Checks the promise from what the outside saw. Except for `fold`, it shares no code with the worker.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { unseal } from '../../src/ledger/chain.ts';
import { Worker } from '../../src/worker/worker.ts';

const identity = (cluster, { source, id }) => JSON.stringify([cluster, source, id]);

/** One writer: each cluster is one unbroken chain, on one partition. */
export function judgeChains(ledger) {
  const heads = new Map();
  return ledger.map((lines, partition) =>
    lines.map((line) => {
      const { hash, ...entry } = JSON.parse(line);
      const head = heads.get(entry.cluster) ?? { position: 0, hash: '', partition, time: '' };
      const place = `${entry.cluster}@${entry.position}`;
      assert.equal(createHash('sha256').update(JSON.stringify(entry)).digest('hex'), hash, `${place} has a wrong hash`);
      assert.deepEqual(
        [entry.position, entry.prev, partition],
        [head.position + 1, head.hash, head.partition],
        `two writers: ${place} does not follow its cluster's last entry`,
      );
      assert.ok(entry.time >= head.time, `time went back at ${place}`);
      heads.set(entry.cluster, { position: entry.position, hash, partition, time: entry.time });
      return { ...entry, hash };
    }),
  );
}

/** Nothing lost or applied twice: every input has one entry, in order, unless it repeats an accepted event. */
function judgeInputs(inputs, entries) {
  const recorded = entries.filter((entry) => entry.origin);
  const accepted = new Set();
  let next = 0;
  for (const { offset, event } of inputs) {
    const key = identity(event.subject, event);
    const entry = recorded[next];
    if (Number(entry?.origin.offset) !== offset) {
      assert.ok(accepted.has(key), `lost: input ${offset}, ${key}`);
      continue;
    }
    next++;
    assert.equal(identity(entry.cluster, entry.event), key, `the entry for input ${offset} is about another event`);
    if (entry.kind !== 'event') continue;
    assert.ok(!accepted.has(key), `applied twice: ${key}`);
    accepted.add(key);
  }
  assert.equal(recorded[next], undefined, 'an entry has no input, or its input was taken twice');
}

export function judgeReceipts(receipts, entries) {
  const at = new Map(entries.map((entry) => [`${entry.cluster}@${entry.position}`, entry]));
  const accepted = new Set(entries.filter((e) => e.kind === 'event').map((e) => identity(e.cluster, e.event)));
  for (const receipt of receipts) {
    const entry = at.get(`${receipt.cluster}@${receipt.position}`);
    const kind = receipt.status === 'accepted' ? 'event' : 'rejection';
    const holds =
      receipt.status === 'repeated'
        ? accepted.has(identity(receipt.cluster, receipt))
        : entry?.kind === kind && entry.event.id === receipt.id;
    assert.ok(holds, `lost: the ledger does not bear out the receipt ${JSON.stringify(receipt)}`);
  }
}

/** Every command seen is in the ledger under that id, first seen in order; and every one that is owed was seen. */
export function judgeCommands(seen, entries, isOwed) {
  const issued = new Map();
  for (const entry of entries) {
    for (const step of entry.steps?.filter(({ sequence }) => sequence) ?? []) {
      assert.ok(!issued.has(step.id), `two commands have the id ${step.id}`);
      issued.set(step.id, [entry.cluster, entry.hash, step.sequence, step.type, step.data]);
    }
  }
  const latest = new Map();
  const delivered = new Set();
  for (const { id, subject, entryhash, sequence, type, data } of seen) {
    assert.deepEqual([subject, entryhash, Number(sequence), type, data], issued.get(id), `not in the ledger: ${id}`);
    if (delivered.has(id)) continue;
    assert.ok(sequence > (latest.get(subject) ?? ''), `out of order: ${id}`);
    latest.set(subject, sequence);
    delivered.add(id);
  }
  for (const id of issued.keys()) assert.ok(delivered.has(id) || !isOwed(id), `never delivered: ${id}`);
  return issued.size;
}

/** `inputs` and `ledger` have a list for each partition. `commands` holds every delivery, in the order seen. */
export function judge({ inputs, ledger, receipts, commands, isOwed = () => true }) {
  const entries = judgeChains(ledger);
  for (const [partition, some] of entries.entries()) judgeInputs(inputs[partition], some);
  judgeReceipts(receipts, entries.flat());
  return {
    inputs: inputs.flat().length,
    entries: entries.flat().length,
    commands: judgeCommands(commands, entries.flat(), isOwed),
    deliveries: commands.length,
    receipts: receipts.length,
  };
}

/** Folds more lines, and gives the clusters. */
export function fold(lines, worker = new Worker()) {
  for (const line of lines) worker.replay(unseal(line));
  return [...worker.machines.values()].map(({ cluster }) => cluster);
}

/** What keeps the clusters from being at rest. */
export function unrest(clusters) {
  return clusters.flatMap(({ name, commands, workloads }) => [
    ...[...commands.keys()].map((id) => `${name}: ${id} is open`),
    ...[...workloads.values()].flatMap(({ spec, deployed, copies }) => {
      const serving = [...copies].filter((copy) => copy.serving);
      const primaries = serving.filter((copy) => copy.role === 'primary');
      const [found, wanted] = [[serving.length, primaries.length], deployed ? [spec.replicas, spec.primaries] : [0, 0]];
      return `${found}` === `${wanted}` ? [] : [`${name}: ${spec.workload} has ${found} and wants ${wanted}`];
    }),
  ]);
}
