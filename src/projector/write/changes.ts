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

/** What happens to a live table. No key is in two of the lists. */
export interface Edits<Name extends keyof typeof LIVE> {
  /** Rows that are known to be new. They cost half as much as those that may replace one. */
  add: Row<Name>[];
  put: Row<Name>[];
  drop: Partial<Row<Name>>[];
}

/** What a run of entries does to the tables. */
export interface Changes {
  past: { [Name in keyof typeof PAST]: Row<Name>[] };
  live: { [Name in keyof typeof LIVE]: Edits<Name> };
}

const noEdits = () => ({ add: [], put: [], drop: [] });

export const noChanges = (): Changes => ({
  past: { entries: [], notices: [], nodeChanges: [], pastPlacements: [], closedCommands: [] },
  live: {
    clusters: noEdits(),
    nodes: noEdits(),
    workloads: noEdits(),
    placements: noEdits(),
    openCommands: noEdits(),
  },
});

export const namesOf = <Name extends string>(record: Record<Name, unknown>) =>
  Object.keys(record).filter((name): name is Name => name in record);
