import type { Named } from '../../audit/history/subject.ts';
import type { Card, Chip, Gauge, Topology, ZoneView } from '../topology.ts';
import { choosing, Link } from './address.tsx';
import { counted, number, Pager } from './parts.tsx';
import { Tiles } from './tiles.tsx';

/** The same colour for a workload on every node, and on every visit. */
const hueOf = (workload: string) =>
  [...workload].reduce((sum, letter) => (sum * 131 + letter.charCodeAt(0) * 47) % 359, 0);

function Gauges({ gauges }: { gauges: Gauge[] }) {
  return (
    <div class="gauges">
      {gauges.map(({ resource, share, used, capacity }) => (
        <div key={resource} class={share > 1 ? 'over' : share >= 0.9 ? 'tight' : ''}>
          <span class="name">{resource}</span>
          <progress value={Math.min(1, share)} aria-label={`${resource} in use`} />
          <span class="amount">
            {used} / {capacity}
          </span>
        </div>
      ))}
    </div>
  );
}

function ReplicaChip({ chip, chosen }: { chip: Chip; chosen?: Named }) {
  const { replica, workload, index, state, primary } = chip;
  const isChosen = chosen?.kind !== 'node' && chosen?.name === (chosen?.kind === 'replica' ? replica : workload);
  return (
    <Link
      to={choosing({ kind: 'replica', name: replica })}
      style={{ '--hue': `${hueOf(workload)}` }}
      class={`chip${state ? ' restless' : ''}${isChosen ? ' chosen' : ''}`}
      title={replica}
    >
      <span class="name">
        <bdi>{workload}</bdi>/{index}
      </span>
      {primary && <b>primary</b>}
      {state && <i>{state}</i>}
    </Link>
  );
}

function NodeCard({ card: { node, state, gauges, replicas, chips }, chosen }: { card: Card; chosen?: Named }) {
  const to = choosing({ kind: 'node', name: node });
  const isChosen = chosen?.kind === 'node' && chosen.name === node;
  return (
    <article class={`node ${state}${isChosen ? ' chosen' : ''}`}>
      <header>
        <h4 class="name">
          <Link to={to}>{node}</Link>
        </h4>
        <span class={`badge ${state}`}>{state}</span>
      </header>
      <Gauges gauges={gauges} />
      <div class="chips">
        {chips.map((chip) => (
          <ReplicaChip key={chip.replica} chip={chip} chosen={chosen} />
        ))}
        {replicas > chips.length && <Link to={to}>{number(replicas - chips.length)} more</Link>}
        {replicas === 0 && <span class="quiet">empty</span>}
      </div>
    </article>
  );
}

function ZoneColumn({ view, chosen }: { view: ZoneView; chosen?: Named }) {
  const { zone, lost, nodes, down, gauges, tiles, cards } = view;
  return (
    <section class="zone">
      <header>
        <h3 class="name">{zone}</h3>
        {lost && <span class="badge down">lost</span>}
        <span class="quiet">
          {counted(nodes, 'node')}
          {down > 0 && `, ${number(down)} down`}
        </span>
      </header>
      <Gauges gauges={gauges} />
      {tiles.length > 0 && <Tiles tiles={tiles} />}
      <Pager {...cards} to={(page) => ({ zone, page })} />
      <div class="nodes">
        {cards.items.map((card) => (
          <NodeCard key={card.node} card={card} chosen={chosen} />
        ))}
      </div>
    </section>
  );
}

export function Zones({ zones, chosen, search }: Pick<Topology, 'zones'> & { chosen?: Named; search?: string }) {
  return (
    <>
      {zones.items.length === 0 && <p class="quiet">{search ? 'The search finds no node.' : 'No node has joined.'}</p>}
      <div class="zones">
        {zones.items.map((view) => (
          <ZoneColumn key={view.zone} view={view} chosen={chosen} />
        ))}
      </div>
      <Pager {...zones} to={(zonesPage) => ({ zonesPage })} />
    </>
  );
}
