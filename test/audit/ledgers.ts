// Ledgers for the auditor's tools: a small story, seeded random ones, and the means to tamper with them.
import { hash } from 'node:crypto';
import { Verifier } from '../../src/audit/verify.ts';
import { seal } from '../../src/ledger/chain.ts';
import { Author, randomHistory } from '../projector/histories.ts';

/** Lets time pass, with each timer firing when it is due. */
export function pass(author, ms) {
  const end = author.now + ms;
  while (author.worker.nextWake() <= end) {
    author.now = Math.max(author.now, author.worker.nextWake());
    author.settle();
  }
  author.now = end;
}

/** Three nodes, a web tier and a database; n1 fails for ten minutes and comes back. */
export function story() {
  const author = new Author();
  for (const i of [1, 2, 3]) {
    author.send('node.joined', { node: `n${i}`, zone: `z${i}`, capacity: { cpu: 8 } }, { actor: 'inventory' });
  }
  author.send('deploy.requested', { workload: 'web', replicas: 3, resources: { cpu: 1 } }, { actor: 'alice' });
  author.send('deploy.requested', { workload: 'db', replicas: 2, stateful: true, resources: { cpu: 2 } });
  author.settle();
  pass(author, 600_000);
  author.send('node.cordoned', { node: 'nowhere' });
  author.send('node.failed', { node: 'n1' }, { actor: 'monitor' });
  author.settle();
  pass(author, 600_000);
  author.send('node.recovered', { node: 'n1' }, { actor: 'monitor' });
  author.settle();
  pass(author, 600_000);
  return author;
}

export const storyEntries = () => story().worker.drain();

export function randomEntries(seed, events = 120) {
  const author = new Author();
  randomHistory(author, seed)(events);
  return author.worker.drain();
}

export const linesOf = (entries) => entries.map(({ line }) => line);
export const textOf = (entries) => `${linesOf(entries).join('\n')}\n`;
export const streamOf = async function* (items) {
  yield items;
};

export function verified(lines, options = {}) {
  const verifier = new Verifier({ decide: true, ...options });
  for (const line of lines) verifier.take(line);
  return verifier.finish();
}

export const digestOf = ({ type, data }) => hash('sha256', type + JSON.stringify(data), 'base64url').slice(0, 12);

/** What a forger with the source code does: changes one cluster's entries, then numbers and hashes them anew. */
export function rewritten(sealed, change) {
  const entries = sealed.map(({ line }) => {
    const { hash: _, ...entry } = JSON.parse(line);
    return entry;
  });
  change(entries);
  let prev = '';
  return entries.map((entry, i) => {
    const resealed = seal({ ...entry, position: i + 1, prev });
    prev = resealed.hash;
    return resealed;
  });
}
