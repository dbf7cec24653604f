import type { Command } from 'commander';
import { formatAnchor, parseAnchor } from '../../audit/anchors.ts';
import { describeFinding, type Finding, positions } from '../../audit/findings.ts';
import { type ChainOnly, type ClusterReport, type Verification, Verifier } from '../../audit/verify.ts';
import { InputError } from '../../contract/errors.ts';
import type { Comparison } from '../../projector/projection.ts';
import { linesOf, nameOf } from '../files.ts';
import { oneFile } from '../ledger-files.ts';
import { withLiveSystem } from '../live-system.ts';
import { withClock, withProgress } from '../progress.ts';
import { counted, show } from '../text.ts';

interface Options {
  json?: boolean;
  cluster?: string;
  from?: string;
  anchor?: string[];
  decide: boolean;
  compare: boolean;
}

type Report = Verification & { projection?: Comparison };

const CHAIN_ONLY: Record<ChainOnly['because'], string> = {
  'older-allocator': "said to be an older allocator's, and not confirmed by today's",
  'no-input': 'rejected or lost input, which the ledger does not hold',
  'after-fault': 'after the fault',
};

function* describeCluster(report: ClusterReport, { decided, findings }: Report): Generator<string> {
  const { cluster, entries, position, time, confirmed, chainOnly, anchoredTo, owesDecision } = report;
  yield '';
  yield `${cluster}: ${counted(entries, 'entry', 'entries')}, the last at ${time}`;
  const [events, decisions] = [counted(confirmed.events, 'event'), counted(confirmed.decisions, 'decision')];
  yield decided
    ? `  checked     ${events} admitted again, ${decisions} made again with the same result`
    : '  checked     the chain, and that each entry applies; no decision was made again';
  for (const { because, entries, from, to } of chainOnly) {
    const place = `${entries > 1 ? 'within' : 'at'} ${positions(from, to)}`;
    yield `  chain only  ${counted(entries, 'entry', 'entries')} ${place}: ${CHAIN_ONLY[because]}`;
  }
  if (owesDecision)
    yield '  note        a decision is due after the last entry: the worker is behind, or the end is cut off';
  if (anchoredTo > 0) yield `  anchored    ${positions(1, anchoredTo)}`;
  // Wrong rows in Postgres say nothing against the ledger's head.
  if (findings.some(({ kind }) => kind !== 'projection')) return;
  if (anchoredTo < position) {
    yield `  no anchor   ${positions(anchoredTo + 1, position)}: a rewrite that obeys every rule would not show`;
  }
  yield `  head        ${formatAnchor(report)}`;
}

function* describe(report: Report): Generator<string> {
  const { sound, faults, findings, clusters, projection } = report;
  const entries = clusters.reduce((sum, cluster) => sum + cluster.entries, 0);
  if (sound) yield `Sound: ${counted(entries, 'entry', 'entries')} in ${counted(clusters.length, 'cluster')}.`;
  else yield `NOT SOUND: ${counted(faults, 'fault')}.`;
  for (const finding of findings) yield `  ${describeFinding(finding)}`;
  if (faults > findings.length) yield `  and ${faults - findings.length} more`;
  for (const cluster of clusters) yield* describeCluster(cluster, report);
  if (!projection) return;
  yield '';
  if (projection.differences.length > 0) yield 'Postgres differs from the ledger. `allot rebuild` makes it again.';
  else yield `Postgres agrees with the ledger in ${counted(projection.rows, 'row')}.`;
  for (const { cluster, position } of clusters) {
    const projected = projection.heads.find((head) => head.cluster === cluster)?.position ?? 0;
    if (projected < position) yield `  ${cluster}: it has only reached position ${projected} of ${position}`;
  }
}

async function read(verifier: Verifier, batches: AsyncIterable<string[]>): Promise<void> {
  for await (const lines of withProgress('verifying', batches)) for (const line of lines) verifier.take(line);
}

async function ofFile(verifier: Verifier, path: string): Promise<Report> {
  await read(verifier, linesOf(path));
  const report = verifier.finish();
  if (report.clusters.length > 0 || report.findings.some(({ kind }) => kind === 'anchor')) return report;
  throw new InputError(`${nameOf(path)} holds no ledger entry; \`allot export\` and \`simulate --ledger\` write them`);
}

function withWayAround(cause: Error): never {
  throw new Error(`${cause.message}\nPostgres could not be compared with the ledger; --no-compare leaves it out.`, {
    cause,
  });
}

function ofLiveSystem(verifier: Verifier, compares: boolean): Promise<Report> {
  return withLiveSystem('verify', async (system) => {
    await read(verifier, system.lines());
    // Rows can be judged only by a ledger that can be trusted.
    const projection =
      compares && verifier.isSoundSoFar
        ? await withClock('comparing Postgres', system.compare()).catch(withWayAround)
        : undefined;
    const differences = projection?.differences.map((message): Finding => ({ kind: 'projection', message }));
    return { ...verifier.finish(differences), projection };
  });
}

export function declare(command: Command): void {
  command
    .argument('[file]', 'an exported ledger; "-" is standard input; without one, the live ledger and Postgres')
    .option('--from <file>', 'the same as giving the file')
    .option('--json', 'print JSON')
    .option('--cluster <name>', 'only this cluster')
    .option(
      '--anchor <[cluster:]position:hash>',
      'a head that was kept elsewhere; may be repeated',
      (anchor: string, earlier: string[] = []) => [...earlier, anchor],
    )
    .option('--no-decide', 'check the chain and that each entry applies, but make no decision again')
    .option('--no-compare', 'leave Postgres out')
    .action(async (file: string | undefined, options: Options) => {
      const { cluster, decide, anchor = [] } = options;
      const verifier = new Verifier({ cluster, decide, anchors: anchor.map(parseAnchor) });
      const path = oneFile(file, options.from);
      const report = await (path === undefined ? ofLiveSystem(verifier, options.compare) : ofFile(verifier, path));
      if (!report.sound) process.exitCode = 1;
      await show(report, options, describe);
    });
}
