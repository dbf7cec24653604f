// `simulate` for people: the story of the run, and how it ended.
import { statusOf } from '../../audit/status/status.ts';
import type { Entry, Sealed } from '../../contract/entries.ts';
import { Story } from '../../simulator/story.ts';
import type { Worker } from '../../worker/worker.ts';
import { counted, print } from '../text.ts';
import { describeOutcome } from './status.ts';

/** Takes the ledger piece by piece. `add` says when `flush` is due. */
export interface Teller {
  add(entries: Sealed[]): boolean;
  flush(): Promise<void>;
  finish(): Promise<void>;
}

const CLUSTERS_SHOWN = 10;

/** On a cluster that has nothing running yet, these show nothing, which surprises whoever left out the times. */
const UPSETS = ['node.failed', 'zone.lost', 'drain.requested', 'rebalance.requested'];
const TIMES_ADVICE =
  'Events of one time are all applied before anything starts. To see what becomes of running replicas, give the later ones a "time".';

/** Notices an upset that comes at the same time as the deploy of replicas that it was probably meant for. */
class Haste {
  isSeen = false;
  #deployedAt: string | undefined;
  #upsetAt: string | undefined;

  add(entry: Entry) {
    const type = entry.kind === 'event' ? entry.event.type : '';
    if (type === 'deploy.requested') this.#deployedAt = entry.time;
    if (UPSETS.includes(type) && this.#deployedAt === entry.time) this.#upsetAt = entry.time;
    if (entry.kind !== 'decision' || entry.time !== this.#upsetAt) return;
    this.isSeen ||= entry.steps.some((step) => step.type === 'start' && step.data.reason === 'missing');
  }
}

function* ending({ events, rejections, commands }: Story, { machines }: Worker) {
  const total = [...commands.values()].reduce((sum, count) => sum + count, 0);
  const kinds = total > 0 ? ` (${[...commands].map(([type, count]) => `${count} ${type}`).join(', ')})` : '';
  yield '';
  yield `${counted(events, 'event')} (*) led to ${counted(total, 'command')} (->)${kinds}.${rejections > 0 ? ` ${rejections} rejected (!).` : ''}`;
  for (const { cluster } of [...machines.values()].slice(0, CLUSTERS_SHOWN)) {
    yield '';
    yield machines.size > 1 ? `At the end, in cluster ${cluster.name}:` : 'At the end:';
    yield* describeOutcome(statusOf(cluster));
  }
}

export function storyteller(worker: Worker): Teller {
  const story = new Story();
  const haste = new Haste();
  let entries = 0;
  return {
    add(some) {
      for (const { entry } of some) {
        story.add(entry);
        haste.add(entry);
      }
      entries += some.length;
      return entries >= 1000;
    },
    flush() {
      entries = 0;
      return print(story.take());
    },
    finish: () => print([...story.take(true), ...ending(story, worker), ...(haste.isSeen ? ['', TIMES_ADVICE] : [])]),
  };
}
