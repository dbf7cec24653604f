import { type LedgerReader, SetupError } from '../ledger/ledger.ts';
import { type Location, type Projection, ProjectionUnavailable, QUERY_LIMITS, QueryError } from './projection.ts';
import { compare } from './read/compare.ts';
import { catchesUp } from './read/current.ts';
import { history } from './read/history.ts';
import { guardedQuery } from './read/query.ts';
import { openStore } from './store/open.ts';
import { type Database, messageOf, type Store } from './store/store.ts';
import { follow, type Report } from './write/follow.ts';
import { rebuild, UNDER_WAY } from './write/rebuild.ts';

interface Opening {
  ledger: LedgerReader;
  store: Location;
  queryTimeoutMs?: number;
  /** Told which user's statement runs, if any, in an embedded database. That cannot stop one by itself. */
  onUserStatement?(text: string | undefined): void;
}

interface OpenProjection extends Projection {
  /** Runs the projector until `close`. */
  follow(report: (report: Report) => void): Promise<void>;
}

/** Refuses work past a number at once, rather than queueing it. */
function gate(most: number, refusal: string) {
  let running = 0;
  return async <T>(work: () => Promise<T>): Promise<T> => {
    if (running >= most) throw new ProjectionUnavailable(refusal);
    running++;
    return work().finally(() => running--);
  };
}

/** The projection in the calling thread. A process that has other work uses `startProjection`. */
export const openProjection = async (opening: Opening) => projectionOn(await openStore(opening.store), opening);

export function projectionOn(store: Store, opening: Omit<Opening, 'store'>): OpenProjection {
  const { ledger, queryTimeoutMs: timeoutMs = QUERY_LIMITS.timeoutMs, onUserStatement } = opening;
  const closing = new AbortController();
  const stop = closing.signal;
  const tasks = new Set<Promise<unknown>>();
  const querying = gate(QUERY_LIMITS.atOnce, `${QUERY_LIMITS.atOnce} queries are running already; try again`);
  const rebuilding = gate(1, UNDER_WAY);

  // Until a projector has resumed, the stored offsets might be another ledger's.
  let isChecked = true;
  const isCurrent = (db: Database) => catchesUp(db, ledger, () => isChecked);

  function tracked<T>(task: Promise<T>): Promise<T> {
    tasks.add(task);
    return task.finally(() => tasks.delete(task));
  }

  async function connected<T>(work: (db: Database) => Promise<T>, options?: { once: boolean }): Promise<T> {
    try {
      // An embedded database is ours alone. On a server, a reader may have no right to change the schema.
      if (store.embedded) await store.migrate();
      return await tracked(store.connected(work, options));
    } catch (error) {
      if (error instanceof QueryError || error instanceof ProjectionUnavailable) throw error;
      throw new ProjectionUnavailable(`the SQL projection cannot be used: ${messageOf(error)}`);
    }
  }

  async function query(db: Database, text: string) {
    // An old answer is still given, since `projection_lag` is wanted most when the projector is stuck.
    const behind = !(await isCurrent(db));
    const running = (is: boolean) => store.embedded && onUserStatement?.(is ? text : undefined);
    const answer = await guardedQuery(db, text, { timeoutMs, running });
    return behind ? { ...answer, behind } : answer;
  }

  return {
    follow(listener) {
      isChecked = false;
      function report(news: Report) {
        isChecked = news.state !== 'failing';
        listener(news);
      }
      return tracked(follow({ store, ledger, stop, report }));
    },
    query: (text) => querying(() => connected((db) => query(db, text), { once: true })),
    history: (subject) =>
      connected(async (db) => {
        if (await isCurrent(db)) return history(db, subject);
        throw new ProjectionUnavailable('the SQL projection is behind the ledger; see the view projection_lag');
      }),
    compare: () => connected((db) => compare(db, ledger, stop)),
    rebuild: (onProgress) =>
      rebuilding(async () => {
        await store.migrate().catch((error) => Promise.reject(new SetupError(messageOf(error))));
        await connected((db) => rebuild(db, { store, ledger, stop, onProgress }), { once: true });
      }),
    async close() {
      closing.abort();
      await Promise.allSettled(tasks);
      await store.close();
    },
  };
}
