// Pieces of SQL that move many rows at once, derived from the schema.
import { getTableColumns, getTableName, type SQL, sql } from 'drizzle-orm';
import { getTableConfig, type PgColumn, type PgTable } from 'drizzle-orm/pg-core';
import { arrayOf, ELEMENTS, type Element, encodeRun } from './arrays.ts';

/** Each column is one pass over a run, so a run is as many rows as stay in the processor's cache. */
export const RUN_ROWS = 1000;

export const list = (parts: SQL[]) => sql.join(parts, sql`, `);
export const columnsOf = (table: PgTable): PgColumn[] => getTableConfig(table).columns;
export const tableIn = (schema: string, table: PgTable) =>
  sql`${sql.identifier(schema)}.${sql.identifier(getTableName(table))}`;

export const columnList = (columns: PgColumn[], of?: string) =>
  sql.raw(columns.map(({ name }) => (of ? `${of}."${name}"` : `"${name}"`)).join(', '));

export function keyOf(table: PgTable): PgColumn[] {
  const { primaryKeys, columns } = getTableConfig(table);
  return columns.filter(({ name, primary }) => primary || primaryKeys[0]?.columns.some((key) => key.name === name));
}

/** Rows of a table, or only some columns of them, held as they travel. */
export class Rows {
  length = 0;
  readonly #arrays: { name: string; type: string; field: string; element: Element; runs: Buffer[] }[];

  constructor(table: PgTable, columns = columnsOf(table)) {
    const fields = new Map(Object.entries(getTableColumns(table)).map(([field, { name }]) => [name, field]));
    this.#arrays = columns.map((column) => {
      const [name, type] = [column.name, column.getSQLType().replace(/ collate .*/, '')];
      const element = ELEMENTS.get(type);
      if (!element) throw new Error(`a column of type ${type} has no binary form`);
      return { name, type, field: fields.get(name) ?? name, element, runs: [] };
    });
  }

  add(rows: Record<string, unknown>[]): this {
    for (let from = 0; from < rows.length; from += RUN_ROWS) {
      const run = rows.slice(from, from + RUN_ROWS);
      for (const { element, field, runs } of this.#arrays) runs.push(encodeRun(element, run, field));
    }
    this.length += rows.length;
    return this;
  }

  /** A query that gives them. In the select list, `unnest` streams; in `from` it would store each array first. */
  unnested(): SQL {
    const columns = this.#arrays.map(({ name, type, element, runs }) => {
      return sql`unnest(${arrayOf(element, this.length, runs)}::${sql.raw(type)}[]) as ${sql.identifier(name)}`;
    });
    return sql`select ${list(columns)}`;
  }
}

/** Holds where the rows called `stored` and `given` have the same key. */
export const sameKey = (table: PgTable) =>
  sql`(${columnList(keyOf(table), 'stored')}) = (${columnList(keyOf(table), 'given')})`;
