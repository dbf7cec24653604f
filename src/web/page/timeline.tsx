import type { History } from '../../audit/history/history.ts';
import { go } from './address.tsx';
import { clock, number } from './parts.tsx';
import { toneOf } from './story.tsx';

interface Props {
  /** As the URL has it: a position or a time. */
  at?: string;
  /** What the rest of the page shows. */
  shown?: { position: number; time: string };
  last: number;
  /** The newest items of the open story, which are marked along the line. */
  marks: History['items'];
}

/** Takes a time as the page shows it. A whole second stands for its end, so it includes what is shown as of then. */
function momentIn(typed: string): string | undefined {
  const [, day, minute = '00:00', second = ':00'] =
    /^(\d{4}-\d\d-\d\d)(?:[ T]+(\d\d:\d\d)(:\d\d)?)?(?: *UTC)?$/i.exec(typed.trim()) ?? [];
  if (day) return `${day}T${minute}${second}.999Z`;
  return (
    typed
      .trim()
      .replace(/,(?=\d{3})/g, '')
      .replace(' ', 'T') || undefined
  );
}

export function Timeline({ at, shown, last, marks }: Props) {
  const position = Math.min(last, at === undefined ? last : Number(at) || (shown?.position ?? last));
  const seek = (to: number, passing = false) => go({ at: `${to}` }, { passing });
  const tones = new Map(marks.map((item) => [item.position, toneOf(item)]));
  return (
    <section class="timeline" aria-label="Timeline">
      <button type="button" title="One entry back" disabled={position <= 1} onClick={() => seek(position - 1)}>
        ‹
      </button>
      <button type="button" title="One entry on" disabled={position >= last} onClick={() => seek(position + 1)}>
        ›
      </button>
      <div class="track">
        <div class="marks">
          {[...tones].map(([place, tone]) => (
            <span key={place} class={tone} style={{ left: `${((place - 1) / Math.max(1, last - 1)) * 100}%` }} />
          ))}
        </div>
        <input
          type="range"
          aria-label="Ledger position"
          min={1}
          max={last}
          value={position}
          onInput={({ currentTarget }) => seek(currentTarget.valueAsNumber, true)}
        />
      </div>
      <output style={{ width: `${12 + 2 * number(last).length}ch` }}>
        position <b>{number(position)}</b> of {number(last)}
      </output>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          go({ at: momentIn(String(new FormData(event.currentTarget).get('at'))) });
          event.currentTarget.reset();
        }}
      >
        <input
          name="at"
          aria-label="Go to a time in UTC, or a position"
          placeholder={shown && `${clock(shown.time)} UTC`}
        />
      </form>
      <button type="button" class="live" aria-pressed={at === undefined} onClick={() => go({ at: undefined })}>
        {at === undefined ? 'Live' : 'Go live'}
      </button>
    </section>
  );
}
