// What only a server can do to the projector: rivals, lost connections, old backups and missing rights.
import { expect, onTestFinished, test } from 'vitest';
import { migrateDatabase } from '../../src/projector/migrate.ts';
import { SCHEMA } from '../../src/projector/schema.ts';
import { openPostgres } from '../../src/projector/store/postgres.ts';
import { Overtaken, Projector } from '../../src/projector/write/projector.ts';
import { resume } from '../../src/projector/write/resume.ts';
import { freshDatabase, freshPrefix, withPostgres } from '../servers/servers.ts';
import { Author, randomHistory } from './histories.ts';
import { administer, dump, project, TABLES } from './rig.ts';

function connect(url) {
  const store = openPostgres(url);
  onTestFinished(store.close);
  return store;
}

async function emptyDatabase() {
  const database = await freshDatabase();
  onTestFinished(database.drop);
  return { url: database.url, store: connect(database.url) };
}

async function begin(seed) {
  const { url, store } = await emptyDatabase();
  await store.migrate();
  const author = await Author.open();
  const history = randomHistory(author, seed);
  async function play(events) {
    history(events);
    await author.commit({ snapshot: true });
  }
  await play(60);
  return { url, store, ledger: author.ledger, author, play };
}

async function expectWhole(projection, author) {
  const count = () => projection.rows('select count(*) from entries');
  await expect.poll(count, { timeout: 30_000 }).toEqual([{ count: author.entries.length }]);
  expect((await projection.compare()).differences).toEqual([]);
}

/** The URL of the same database, for a new user who may log in and do no more than `rights` add. */
async function asNewUser(url, store, rights) {
  const name = freshPrefix();
  await administer(store, `create role ${name} login password '${name}'`);
  for (const right of rights) await administer(store, right.replace('USER', name));
  onTestFinished(() => administer(store, `drop owned by ${name} cascade; drop role ${name}`));
  return connect(Object.assign(new URL(url), { username: name, password: name }).href);
}

withPostgres('the projector on a server', () => {
  test('a new database gets the same rows again', async () => {
    const { store, ledger, play } = await begin(1);
    const first = project(store, ledger);
    await play(60);
    await first.caughtUp();
    const other = await emptyDatabase();
    await Promise.all([1, 2, 3].map(() => migrateDatabase(other.url)));
    await project(other.store, ledger).caughtUp();
    expect(await dump(other.store)).toEqual(await dump(store));
  });

  test('of two projectors that began at one position, one stores and the other changes nothing', async () => {
    const { store, ledger, author } = await begin(2);
    const starts = await Promise.all([1, 2].map(() => store.connected((db) => resume(db, ledger))));
    const runs = starts.map((start, i) => {
      const projector = new Projector(start, { ledger, schema: SCHEMA, writer: `rival ${i}`, onStored() {} });
      return store.connected((db) => projector.run(db, new AbortController().signal, { follow: false }));
    });
    const outcomes = await Promise.allSettled(runs);
    expect(outcomes.flatMap(({ reason }) => reason ?? [])).toEqual([expect.any(Overtaken)]);
    await expectWhole(project(store, ledger), author);
  });

  test('a second projector stands by, and takes over when the first stops', async () => {
    const { store, ledger, author, play } = await begin(3);
    const first = project(store, ledger);
    await first.caughtUp();
    const second = project(store, ledger);
    await expect.poll(() => second.reports.at(-1)?.state, { timeout: 10_000 }).toBe('standing-by');
    await first.close();
    await play(30);
    await expectWhole(second, author);
  });

  test('it catches up after its connection is cut, an old backup is restored, and the schemas are dropped', async () => {
    const { store, ledger, author, play } = await begin(4);
    const projection = project(store, ledger);
    await projection.caughtUp();
    const tables = ['allot_store.progress', ...TABLES].map((table, i) => [table, `public.backup_${i}`]);
    await administer(store, tables.map(([table, backup]) => `create table ${backup} as table ${table};`).join(''));
    const faults = [
      `select pg_terminate_backend(pid) from pg_stat_activity
       where datname = current_database() and pid <> pg_backend_pid()`,
      tables.map(([table, backup]) => `truncate ${table}; insert into ${table} table ${backup};`).join(''),
      'lock allot_store.progress; drop schema allot, allot_store cascade',
    ];
    for (const fault of faults) {
      await play(20);
      await projection.caughtUp();
      // No entry follows the fault, so only the heartbeat can notice it.
      await administer(store, fault);
      await expectWhole(projection, author);
    }
    await play(20);
    await expectWhole(projection, author);
  });

  test("it leaves another ledger's rows alone until a rebuild", async () => {
    const { store, ledger } = await begin(5);
    const first = project(store, ledger);
    await first.caughtUp();
    await first.close();
    const before = await dump(store);
    const stranger = await Author.open();
    randomHistory(stranger, 6)(100);
    await stranger.commit({ snapshot: true });
    const second = project(store, stranger.ledger);
    await expect.poll(() => second.reports.at(-1)?.problem, { timeout: 10_000 }).toMatch(/another ledger.*rebuild/);
    expect(await dump(store)).toEqual(before);
    await second.rebuild(() => {});
    await expectWhole(second, stranger);
    await expect.poll(() => second.reports.at(-1)?.state, { timeout: 30_000 }).toBe('projecting');
  });

  test('a function that waits for the swap of a rebuild sees all that was seen before', async () => {
    const { store, ledger, author, play } = await begin(6);
    const projection = project(store, ledger);
    await projection.caughtUp();
    // The old tables get ahead after each of the rebuild's first two passes, and are halted for its third.
    let passes = 0;
    const read = ledger.read.bind(ledger);
    ledger.read = async function* (partition, from, follow) {
      yield* read(partition, from, follow);
      if (follow || ++passes > 2) return;
      await play(10);
      await projection.caughtUp();
    };
    const head = async () => (await administer(store, `select allot.head_of('default')::int as head`))[0].head;
    const heads = [];
    let isDone = false;
    const rebuilt = projection.rebuild(() => {}).finally(() => (isDone = true));
    while (!isDone) heads.push(await head());
    await rebuilt;
    expect(heads).toEqual(heads.toSorted((a, b) => a - b));
    expect(heads.at(-1)).toBe(author.cluster().head.position);
  });

  test('a member of allot_reader reads every view and the past, also after a rebuild, and nothing else', async () => {
    const { url, store, ledger } = await begin(7);
    const projection = project(store, ledger);
    await projection.caughtUp();
    await projection.rebuild(() => {});
    const reader = await asNewUser(url, store, ['grant allot_reader to USER']);
    const views = await administer(reader, 'select distinct view from allot.columns');
    expect(views.length).toBeGreaterThan(11);
    for (const { view } of views) await administer(reader, `select * from allot.${view}`);
    await administer(reader, `select * from allot.placements_at('default', now())`);
    for (const statement of ['table allot_store.nodes', 'delete from allot.node_history', 'drop view allot.nodes']) {
      await expect(administer(reader, statement)).rejects.toMatchObject({ cause: { code: '42501' } });
    }
  });

  test('a user who may not make roles can project, and queries name the mend', async () => {
    const { url, store } = await emptyDatabase();
    const owner = await asNewUser(url, store, [`grant create on database ${new URL(url).pathname.slice(1)} to USER`]);
    await owner.migrate();
    const author = await Author.open();
    randomHistory(author, 8)(20);
    await author.commit();
    const projection = project(owner, author.ledger);
    await expect(projection.query('select 1')).rejects.toThrow('call allot_store.grant_access()');
    await administer(store, 'call allot_store.grant_access()');
    await projection.rebuild(() => {});
    await expectWhole(projection, author);
  });

  test('a schema from a newer version is refused', async () => {
    const { url, store } = await begin(9);
    await administer(store, `insert into allot_store.migrations (hash, created_at) values ('x', 9e15)`);
    await expect(migrateDatabase(url)).rejects.toThrow('a newer allot has migrated this database');
  });

  test('slow queries are stopped, and hold up neither the projector nor each other', async () => {
    const { store, ledger, author, play } = await begin(10);
    const projection = project(store, ledger, { queryTimeoutMs: 2000 });
    await projection.caughtUp();
    const cut = `select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database()`;
    await expect(projection.query(cut)).rejects.toThrow(/must be a|permission denied/);
    const endless = `select set_config('statement_timeout', '0', false), pg_sleep(600)`;
    const slow = [1, 2, 3, 4].map(() => projection.query(endless).catch(({ message }) => message));
    await expect(projection.query('select 1')).rejects.toThrow('4 queries are running already');
    await play(10);
    await expect.poll(() => projection.reports.at(-1).entries, { timeout: 10_000 }).toBe(author.entries.length);
    for (const message of await Promise.all(slow)) expect(message).toMatch('the query was stopped after 2 s');
  });
});
