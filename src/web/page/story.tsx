import { useState } from 'preact/hooks';
import type { History } from '../../audit/history/history.ts';
import type { Named } from '../../audit/history/subject.ts';
import { choosing, Link } from './address.tsx';
import { clock, number, Trouble } from './parts.tsx';
import { clusterUrl, useRemote } from './remote.ts';

type Item = History['items'][number];

/** One decision may hold a thousand commands, and is never split between two answers. */
const SHOWN_AT_FIRST = 60;
const BAD = ['node.failed', 'zone.lost', 'replica.failed', 'command.failed', 'workload.abandoned'];

export function toneOf(item: Item): 'bad' | 'warn' | 'event' | 'command' | 'notice' {
  if (item.kind === 'rejection') return 'warn';
  if (item.kind === 'command') return item.state === 'failed' ? 'bad' : 'command';
  return BAD.includes(item.type) ? 'bad' : item.kind;
}

export const historyUrl = (cluster: string, subject?: Named, rest: { at?: string; before?: number } = {}) =>
  clusterUrl(cluster, 'history', { ...subject, ...rest });

function subjectIn(item: Item): Named | undefined {
  if (item.kind === 'rejection') return undefined;
  const data: Record<string, unknown> = item.data;
  for (const kind of ['replica', 'workload', 'node'] as const) {
    const name = data[kind];
    if (typeof name === 'string') return { kind, name };
  }
  return undefined;
}

function Line({ item, open }: { item: Item; open?: Named }) {
  const subject = subjectIn(item);
  const leadsOn = subject && (subject.kind !== open?.kind || subject.name !== open.name);
  // The cluster's own story is an overview: it tells how a command ended, and leaves the grounds to the replica's.
  const details = open || item.kind !== 'command' ? item.details : item.details.slice(-1);
  return (
    <li class={toneOf(item)}>
      <p class="summary">{leadsOn ? <Link to={choosing(subject)}>{item.summary}</Link> : item.summary}</p>
      {details.map((detail) => (
        <p key={detail}>{detail}</p>
      ))}
      <Link to={{ at: `${item.position}` }} class="stamp" title="Show the cluster as it was then">
        {clock(item.time)} · position {number(item.position)}
      </Link>
    </li>
  );
}

interface Props {
  cluster: string;
  subject?: Named;
  at?: string;
  /** Changes when the cluster does, if the page is live. */
  version?: number;
}

/** Newest first, a page at a time. */
export function Story({ cluster, subject, at, version }: Props) {
  const [paging, setPaging] = useState<{ at?: string; before?: number; shown: number }>();
  const { before, shown = SHOWN_AT_FIRST } = (paging?.at === at && paging) || {};
  const { value, failure } = useRemote<History>(historyUrl(cluster, subject, { at, before }), version);
  const items = value?.items.toReversed() ?? [];
  const turn = (change: { before?: number; shown?: number }) => () =>
    setPaging({ at, shown: SHOWN_AT_FIRST, ...change });
  const earlier = items.length > shown ? { before, shown: shown * 2 } : value?.before && { before: value.before };
  return (
    <>
      <Trouble failure={failure} />
      {!value && !failure && <p class="quiet">Reading the history…</p>}
      {before && (
        <button type="button" onClick={turn({})}>
          Newest
        </button>
      )}
      <ol class="story">
        {items.slice(0, shown).map((item, i) => (
          <Line key={`${item.position} ${i}`} item={item} open={subject} />
        ))}
      </ol>
      {earlier && (
        <button type="button" onClick={turn(earlier)}>
          Earlier
        </button>
      )}
    </>
  );
}
