// `simulate` for people: the story of the run, and how it ended.
import { statusOf } from '../audit/status/status.ts';
import { Story } from '../simulator/story.ts';
import type { Worker } from '../worker/worker.ts';
import type { Teller } from './simulate.ts';
import { describeOutcome } from './status.ts';
import { counted, print } from './text.ts';

const CLUSTERS_SHOWN = 10;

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
  let entries = 0;
  return {
    add(some) {
      for (const { entry } of some) story.add(entry);
      entries += some.length;
      return entries >= 1000;
    },
    flush() {
      entries = 0;
      return print(story.take());
    },
    finish: () => print([...story.take(true), ...ending(story, worker)]),
  };
}
