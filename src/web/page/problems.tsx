import { useState } from 'preact/hooks';
import type { Problem } from '../../contract/api/status.ts';
import { type Address, choosing, Link } from './address.tsx';
import { clock, counted, number } from './parts.tsx';

const SHOWN_AT_FIRST = 3;
const GRAVE: Problem['kind'][] = ['fault', 'zone-lost', 'node-down', 'no-primary'];

function leadOf({ workload, node, zone }: Problem): Address | undefined {
  if (workload !== undefined) return choosing({ kind: 'workload', name: workload });
  if (node !== undefined) return choosing({ kind: 'node', name: node });
  return zone === undefined ? undefined : { search: zone };
}

function Row({ problem }: { problem: Problem }) {
  const { kind, message, since, remedies } = problem;
  const lead = leadOf(problem);
  return (
    <li>
      <span class={`badge ${GRAVE.includes(kind) ? 'down' : 'warn'}`}>{kind.replace('-', ' ')}</span>
      <div>
        {lead ? <Link to={lead}>{message}</Link> : message}{' '}
        {since && <span class="quiet since">since {clock(since)}</span>}
        {remedies.length > 0 && (
          <details>
            <summary>What clears it</summary>
            {remedies.map(({ when, run }) => (
              <p key={run}>
                <code>{run}</code> <span class="quiet">{when}</span>
              </p>
            ))}
          </details>
        )}
      </div>
    </li>
  );
}

export function Problems({ problems, total }: { problems: Problem[]; total: number }) {
  const [isOpen, setOpen] = useState(false);
  // Folded, it shows the first of each kind, so that a flood of one hides no other.
  const isShown = (problem: Problem, i: number) =>
    isOpen || i < SHOWN_AT_FIRST || problems[i - 1]?.kind !== problem.kind;
  const shown = problems.filter(isShown);
  return (
    <section class={`problems${total === 0 ? ' none' : ''}`}>
      <h2>{total === 0 ? 'No problems' : counted(total, 'problem')}</h2>
      <ul>
        {shown.map((problem) => (
          <Row
            key={[problem.kind, problem.workload, problem.node, problem.zone, problem.command].join()}
            problem={problem}
          />
        ))}
      </ul>
      {(isOpen || shown.length < problems.length) && (
        <button type="button" onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show fewer' : 'Show more'}
        </button>
      )}
      {isOpen && total > shown.length && (
        <span class="quiet">
          {' '}
          {number(total - shown.length)} more are listed by <code>allot status --all</code>
        </span>
      )}
    </section>
  );
}
