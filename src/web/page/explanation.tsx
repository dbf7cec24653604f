import type { Explanation, Options } from '../../contract/api/explanation.ts';
import { choosing, Link } from './address.tsx';
import { clock, counted, number, Trouble } from './parts.tsx';
import { clusterUrl, useRemote } from './remote.ts';

const withClocks = (text: string) => text.replace(/\d{4}-\d\d-\d\dT[\d:.]{12}Z/g, clock);

function Nodes({ options: { question, nodes, fit, causes, candidates, refusals, nearest } }: { options: Options }) {
  const tally = Object.entries({ fit, ...causes }).filter(([, count]) => count > 0);
  const rows = [
    ...candidates.map(({ node, behindOn }) => ({
      node,
      cause: 'fits',
      detail: behindOn === undefined ? 'the best' : `behind on ${behindOn}`,
    })),
    ...refusals,
  ];
  return (
    <>
      <p>
        For {question}, {counted(nodes, 'node')}:{' '}
        {tally.map(([cause, count]) => `${cause} ${number(count)}`).join(', ')}
      </p>
      <table>
        <tbody>
          {rows.map(({ node, cause, detail }) => (
            <tr key={node}>
              <td>
                <Link to={choosing({ kind: 'node', name: node })}>{node}</Link>
              </td>
              <td class="cause">{cause}</td>
              <td class="quiet">{withClocks(detail)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {nodes > rows.length && (
        <p class="quiet">
          {number(nodes - rows.length)} more are listed by <code>allot explain --all</code>
        </p>
      )}
      {nearest.map((change, i) => (
        <p key={change}>
          <b>{i === 0 ? 'Nearest:' : 'or:'}</b> {change}
        </p>
      ))}
    </>
  );
}

export function Why({ cluster, name, at, version }: { cluster: string; name: string; at?: string; version?: number }) {
  const { value, failure } = useRemote<Explanation>(clusterUrl(cluster, 'explain', { name, at }), version);
  // What is gone has nothing to explain, and its story says the rest.
  if (!value) return failure?.status === 404 ? null : <Trouble failure={failure} />;
  return (
    <section class="why" aria-label="Explanation">
      {value.verdict.map((line) => (
        <p key={line}>{withClocks(line)}</p>
      ))}
      {value.options && <Nodes options={value.options} />}
    </section>
  );
}
