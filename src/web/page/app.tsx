import { render } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import type { History } from '../../audit/history/history.ts';
import type { Named } from '../../audit/history/subject.ts';
import type { ClusterHead } from '../../contract/api/status.ts';
import type { Overview } from '../routes.ts';
import { type Address, choosing, go, Link, subjectOf, useAddress } from './address.tsx';
import { Why } from './explanation.tsx';
import { counted, Trouble } from './parts.tsx';
import { Problems } from './problems.tsx';
import { clusterUrl, type Failure, hasToken, keepToken, usePulse, useRemote } from './remote.ts';
import { historyUrl, Story } from './story.tsx';
import { Timeline } from './timeline.tsx';
import { Zones } from './zones.tsx';

const PULSE_MS = 1000;
/** A command becomes overdue with no new entry. */
const PULSES_A_REFRESH = 15;
/** An explanation asks every node, which is too much to do for each new entry. */
const PULSES_AN_EXPLANATION = 5;

const FIRST_PAGES: Address = { zonesPage: undefined, zone: undefined, page: undefined };

function SignIn({ failure }: { failure: Failure }) {
  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    keepToken(String(new FormData(event.currentTarget).get('token')).trim());
    location.reload();
  }
  return (
    <form class="alone" onSubmit={submit}>
      <h1>allot</h1>
      <label for="token">This server needs a token that may read. It is kept until this tab is closed.</label>
      <input id="token" name="token" type="password" autocomplete="off" pattern="\s*[!-~]+\s*" required />
      <button type="submit">Open</button>
      {hasToken() && <Trouble failure={failure} />}
    </form>
  );
}

interface PanelProps {
  cluster: string;
  subject?: Named;
  at?: string;
  version?: number;
  pulse: number;
}

function Panel({ cluster, subject, at, version, pulse }: PanelProps) {
  const seldom = useMemo(() => version, [Math.floor(pulse / PULSES_AN_EXPLANATION)]);
  return (
    <aside>
      <header>
        <h2>
          {subject ? <span class="quiet">{subject.kind} </span> : 'History'}
          {subject?.name}
        </h2>
        {subject && <Link to={choosing()}>Close</Link>}
      </header>
      {subject && subject.kind !== 'node' && <Why cluster={cluster} name={subject.name} at={at} version={seldom} />}
      <Story cluster={cluster} subject={subject} at={at} version={version} />
    </aside>
  );
}

function ClusterView({ head, address, pulse }: { head: ClusterHead; address: Address; pulse: number }) {
  const { cluster, position: last } = head;
  const { at, search, zonesPage, zone, page, node } = address;
  const subject = subjectOf(address);
  const version = at === undefined ? last : undefined;
  const { value: overview, failure } = useRemote<Overview>(
    clusterUrl(cluster, 'overview', { at, search, zonesPage, zone, page, node }),
    version && `${version} ${Math.floor(pulse / PULSES_A_REFRESH)}`,
  );
  const marks = useRemote<History>(historyUrl(cluster, subject), last).value?.items ?? [];
  const troubles = overview?.totals.problems;
  useEffect(() => {
    document.title = `${troubles ? `(${troubles}) ` : ''}${cluster} · allot`;
  }, [cluster, troubles]);
  return (
    <>
      <Timeline at={at} shown={overview} last={last} marks={marks} />
      <main>
        {failure?.status !== 0 && <Trouble failure={failure} />}
        {overview && (
          <>
            <Problems problems={overview.problems} total={overview.totals.problems} />
            <p class="totals quiet">
              {counted(overview.totals.nodes, 'node')} · {counted(overview.totals.workloads, 'workload')} ·{' '}
              {counted(overview.totals.replicas, 'replica')} · {counted(overview.totals.openCommands, 'open command')}
            </p>
            <Zones zones={overview.zones} chosen={subject} search={search} />
          </>
        )}
      </main>
      <Panel
        key={JSON.stringify(subject)}
        cluster={cluster}
        subject={subject}
        at={at}
        version={version}
        pulse={pulse}
      />
    </>
  );
}

function NoCluster({ wanted, heads }: { wanted?: string; heads: ClusterHead[] }) {
  return (
    <main class="alone">
      <h2>{heads.length > 0 ? `There is no cluster named ${JSON.stringify(wanted)}` : 'No event has come yet'}</h2>
      {heads.length > 0 ? (
        <p>The list above has those that exist.</p>
      ) : (
        <p>
          A cluster begins with its first one: <code>allot send node.joined node=n1 capacity.cpu=4</code>
        </p>
      )}
    </main>
  );
}

function App() {
  const address = useAddress();
  const pulse = usePulse(PULSE_MS);
  const { value: heads, failure } = useRemote<ClusterHead[]>('v1/clusters', pulse);
  if (failure?.status === 401 || failure?.status === 403) return <SignIn failure={failure} />;
  const named = (name: string) => heads?.find(({ cluster }) => cluster === name);
  const head = address.cluster === undefined ? (named('default') ?? heads?.[0]) : named(address.cluster);
  return (
    <>
      <header class="top">
        <h1>allot</h1>
        <select
          aria-label="Cluster"
          value={head?.cluster ?? ''}
          onChange={({ currentTarget }) =>
            go({ ...choosing(), ...FIRST_PAGES, at: undefined, search: undefined, cluster: currentTarget.value })
          }
        >
          {heads?.map(({ cluster }) => (
            <option key={cluster} value={cluster}>
              {cluster}
            </option>
          ))}
        </select>
        <input
          type="search"
          aria-label="Search"
          placeholder="Find a zone, node or workload"
          maxLength={200}
          value={address.search ?? ''}
          onInput={({ currentTarget }) => go({ ...FIRST_PAGES, search: currentTarget.value }, { passing: true })}
        />
        <Trouble failure={failure && { ...failure, message: `Not up to date: ${failure.message}` }} />
      </header>
      {head && <ClusterView key={head.cluster} head={head} address={address} pulse={pulse} />}
      {heads && !head && <NoCluster wanted={address.cluster} heads={heads} />}
    </>
  );
}

render(<App />, document.body);
