// What a user's query may and may not do, on any store.
import { expect, test } from 'vitest';
import { QUERY_LIMITS, QueryError } from '../../src/projector/projection.ts';
import { Author } from './histories.ts';
import { administer, dump, empty, project } from './rig.ts';

const READ_FILE = `select pg_read_file(''PG_VERSION'')`;

const REFUSED = [
  ['delete from allot_store.nodes', /permission denied/],
  ['with gone as (delete from node_history returning 1) select * from gone', /only reads|permission denied/],
  ['delete from nodes', /only reads/],
  ['drop view nodes', /only reads/],
  ['create table mine as select 1', /only reads/],
  ['select 1; select 2', /one statement/],
  ['commit; drop schema allot cascade', /one statement/],
  ['set role none', /only reads/],
  ['do $$ begin end $$', /only reads/],
  [`copy (select 1) to stdout`, /only reads/],
  [`select set_config('transaction_read_only', 'off', true)`, /read-write mode/],
  [`select pg_read_file('PG_VERSION')`, /permission denied/],
  [`select pg_ls_dir('.')`, /permission denied/],
  [`select lo_import('PG_VERSION')`, /permission denied/],
  [`select * from pg_authid`, /permission denied/],
  [`select set_config('role', 'none', true), query_to_xml('${READ_FILE}', true, true, '')`, /security-definer/],
  [`select set_config('session_authorization', session_user, true)`, /security-definer/],
  [`select * from allot_store.entries`, /permission denied/],
  [`select repeat('x', 40000000) from generate_series(1, 2)`, /more than 250000 rows or 64 MB/],
  [`select ${' '.repeat(QUERY_LIMITS.characters)} 1`, /at most 100000 characters/],
  ['select 1 \0', /NUL/],
  ['', /only reads/],
  ['selec 1', /syntax error at or near "selec"/],
  ['select * from placement', /"placement" does not exist; the views are blocked, .*placements/],
  ['select zome from nodes', /Perhaps you meant to reference the column "nodes.zone"/],
  [`select * from placements_at('prod', now())`, /unknown cluster "prod"; there are "default"/],
  [`select * from placements_at_position('default', 9)`, /has positions 1 to 2/],
];

export function queryingTests(storeOf) {
  async function begin() {
    const [store, author] = [storeOf(), await Author.open()];
    await empty(store);
    author.send('node.joined', { node: 'n1', capacity: { cpu: '1500m', memory: '1Gi' } });
    await author.commit();
    const projection = project(store, author.ledger);
    await projection.caughtUp();
    return { store, projection };
  }

  test('a query cannot write, read files or leave its role, and is told why', async () => {
    const { store, projection } = await begin();
    const before = await dump(store);
    for (const [query, message] of REFUSED) {
      const error = await projection.query(query).catch((error) => error);
      expect.soft(error, query.slice(0, 80)).toBeInstanceOf(QueryError);
      expect.soft(error.message, query.slice(0, 80)).toMatch(message);
    }
    expect(await dump(store)).toEqual(before);
  });

  test('a query leaves nothing in the session', async () => {
    const { store, projection } = await begin();
    await projection.query(`select set_config('work_mem', '77MB', false), pg_advisory_lock(42)`);
    expect(await projection.rows('show work_mem')).not.toEqual([{ work_mem: '77MB' }]);
    const locks = `select objid from pg_locks where locktype = 'advisory' and objid = 42`;
    await expect.poll(() => administer(store, locks)).toEqual([]);
  });

  test('values come out alike from both databases', async () => {
    const { projection } = await begin();
    const answer = await projection.query(`
      select n.node, h.node, cpu_capacity_cores, memory_capacity_bytes, time, position, labels, down_since,
        9007199254740993 as huge, array[1, 2] as "1"
      from nodes n, allot.node_history h;`);
    expect(answer.columns.slice(0, 2)).toEqual(['node', 'node_2']);
    expect(answer.rows).toEqual([
      ['n1', 'n1', 1.5, 2 ** 30, '2020-01-01T00:00:00+00:00', 2, {}, null, '9007199254740993', [1, 2]],
    ]);
  });
}
