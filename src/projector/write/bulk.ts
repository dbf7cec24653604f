// Pieces of SQL that move many rows at once, derived from the schema.
import { getTableColumns, type SQL, sql } from 'drizzle-orm';
import { getTableConfig, type PgColumn, type PgTable } from 'drizzle-orm/pg-core';
import { encodeColumn } from './arrays.ts';

export type Rows = Record<string, unknown>[];

export const list = (parts: SQL[]) => sql.join(parts, sql`, `);
export const columnsOf = (table: PgTable): PgColumn[] => getTableConfig(table).columns;
export const tableIn = (schema: string, table: PgTable) =>
  sql`${sql.identifier(schema)}.${sql.identifier(getTableConfig(table).name)}`;

export const columnList = (columns: PgColumn[], of?: string) =>
  sql.raw(columns.map(({ name }) => (of ? `${of}."${name}"` : `"${name}"`)).join(', '));

export function keyOf(table: PgTable): PgColumn[] {
  const { primaryKeys, columns } = getTableConfig(table);
  return columns.filter(({ name, primary }) => primary || primaryKeys[0]?.columns.some((key) => key.name === name));
}

/** A query that gives the rows. In the select list, `unnest` streams; in `from` it would store each array first. */
export function unnested(table: PgTable, rows: Rows, columns = columnsOf(table)): SQL {
  const fields = new Map(Object.entries(getTableColumns(table)).map(([field, { name }]) => [name, field]));
  const arrays = columns.map((column) => {
    const type = column.getSQLType().replace(/ collate .*/, '');
    const array = encodeColumn(type, rows, fields.get(column.name) ?? column.name);
    return sql`unnest(${array}::${sql.raw(type)}[]) as ${sql.identifier(column.name)}`;
  });
  return sql`select ${list(arrays)}`;
}

/** Holds where the rows called `stored` and `given` have the same key. */
export const sameKey = (table: PgTable) =>
  sql`(${columnList(keyOf(table), 'stored')}) = (${columnList(keyOf(table), 'given')})`;
