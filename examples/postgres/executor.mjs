#!/usr/bin/env node
// Carries out one of allot's commands on PostgreSQL servers in DIRECTORY/nodes/NODE.
//   allot exec -- node executor.mjs DIRECTORY
// A command can arrive twice, so each step first looks at what is already so.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from './server.mjs';

const PATIENCE_MS = 30_000;
const EXIT = { failed: 1, unknown: 75 };

/** Nothing was changed, or what was begun is undone. Only then may a command be answered as failed. */
class Failure extends Error {}

const root = resolve(process.argv[2] ?? 'postgres-nodes');
const nodes = join(root, 'nodes');
/** A link to the primary's directory. It plays the part of a floating address, for standbys and clients. */
const address = join(root, 'primary');

function serverOn(node) {
  if (!/^\w[\w-]*$/.test(node)) throw new Failure(`${JSON.stringify(node)} cannot be the name of a directory`);
  return new Server(join(nodes, node));
}

async function until(what, look) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(100)) {
    const found = look();
    if (found) return found;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** The primary to copy from and catch up with, if there is one. */
async function sourceFor(server, { node, index, primaries = [] }) {
  const others = () => readdirSync(nodes).flatMap((name) => (name === node ? [] : [serverOn(name)]));
  const inRole = (role) => others().find((other) => other.role === role);
  // A new database has no primary yet. Its first replica makes the data, and the others wait for its promotion.
  const isFirst = index === 0 && !others().some((other) => other.hasData);
  // After a crash of the primary, a standby that still runs is about to take its place.
  const isOusted = server.wasPrimary && inRole('standby');
  const mayStandAlone = primaries.length === 0 && (server.hasData ? !isOusted : isFirst);
  return mayStandAlone ? inRole('primary') : until('a primary', () => inRole('primary'));
}

async function bringUp(server, command) {
  const source = await sourceFor(server, command);
  server.stop('fast');
  // A former primary may hold writes that its successor never saw, so it is copied anew too.
  if (source || !server.hasData) server.fill(source, address);
  server.startAsStandby();
  if (!source) return;
  await until('it to catch up', () => server.ask('SELECT status FROM pg_stat_wal_receiver') === 'streaming');
  const written = source.ask('SELECT pg_current_wal_flush_lsn()');
  await until('it to catch up', () => server.ask(`SELECT pg_last_wal_receive_lsn() >= '${written}'`) === 't');
}

async function start(command) {
  const server = serverOn(command.node);
  await bringUp(server, command).catch((error) => {
    server.stop('fast');
    throw new Failure(error.message);
  });
}

function promote({ node, epoch }) {
  const [server, record] = [serverOn(node), join(root, 'epoch')];
  const newest = existsSync(record) ? Number(readFileSync(record, 'utf8')) : 0;
  if (epoch < newest) throw new Failure(`epoch ${epoch} is over: a promotion with epoch ${newest} came since`);
  writeFileSync(record, String(epoch));
  if (server.role !== 'primary') server.promote();
  rmSync(`${address}.new`, { force: true });
  symlinkSync(server.directory, `${address}.new`);
  renameSync(`${address}.new`, address);
}

function demote({ node }) {
  const server = serverOn(node);
  if (server.role === 'standby') return;
  server.stop('fast');
  server.startAsStandby();
}

function stop({ node, deleteData }) {
  const server = serverOn(node);
  server.stop('fast');
  if (deleteData) server.deleteData();
}

const STEPS = new Map(
  Object.entries({
    start,
    promote,
    demote,
    stop,
    // On real machines this would cut the power.
    fence: ({ node }) => serverOn(node).stop('immediate'),
    // A standby has nothing to hand over. It only stops serving.
    retire: ({ node }) => serverOn(node).stop('fast'),
    unretire: start,
    // The servers have no size or revision to change.
    update() {},
  }),
);

let hasBegun = false;
try {
  const { type, data } = JSON.parse(await text(process.stdin));
  // PostgreSQL refuses to run as root.
  if (process.getuid() === 0) {
    process.setgid('postgres');
    process.setuid('postgres');
  }
  mkdirSync(nodes, { recursive: true, mode: 0o700 });
  // The servers trust whoever reaches their sockets.
  if (statSync(nodes).mode & 0o077) throw new Error(`${nodes} must be open to its owner alone`);
  const step = STEPS.get(type);
  if (!step) throw new Error(`this executor cannot ${type}`);
  hasBegun = true;
  await step(data);
} catch (error) {
  console.error(error.message);
  // A promotion that broke off may have made a primary, so it is run again rather than denied.
  process.exitCode = hasBegun && !(error instanceof Failure) ? EXIT.unknown : EXIT.failed;
}
