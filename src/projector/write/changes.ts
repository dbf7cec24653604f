import * as tables from '../schema.ts';

/** Rows are only added to these. */
export const PAST = {
  entries: tables.entries,
  notices: tables.notices,
  nodeChanges: tables.nodeChanges,
  pastPlacements: tables.pastPlacements,
  closedCommands: tables.closedCommands,
};

/** These hold the state at each cluster's head. */
export const LIVE = {
  clusters: tables.clusters,
  nodes: tables.nodes,
  workloads: tables.workloads,
  placements: tables.placements,
  openCommands: tables.openCommands,
};

type Tables = typeof PAST & typeof LIVE;
export type Row<Name extends keyof Tables> = Tables[Name]['$inferInsert'];

/** A live table's rows to insert or replace, and the keys to delete. No key is in both. */
export interface Edits<Name extends keyof typeof LIVE> {
  put: Row<Name>[];
  drop: Partial<Row<Name>>[];
}

/** What a run of entries does to the tables. */
export interface Changes {
  past: { [Name in keyof typeof PAST]: Row<Name>[] };
  live: { [Name in keyof typeof LIVE]: Edits<Name> };
}

export const noChanges = (): Changes => ({
  past: { entries: [], notices: [], nodeChanges: [], pastPlacements: [], closedCommands: [] },
  live: {
    clusters: { put: [], drop: [] },
    nodes: { put: [], drop: [] },
    workloads: { put: [], drop: [] },
    placements: { put: [], drop: [] },
    openCommands: { put: [], drop: [] },
  },
});

export const namesOf = <Name extends string>(record: Record<Name, unknown>) =>
  Object.keys(record).filter((name): name is Name => name in record);
