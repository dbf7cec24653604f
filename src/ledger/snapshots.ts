// A snapshot holds every cluster of a partition at one offset, as gzipped JSON Lines: a header, then each cluster's
// lines in turn. Old ones are kept, since they are also the ledger's index. They only ever save time: one that is
// damaged, of another version or of another ledger is passed over.
import { once } from 'node:events';
import { pipeline, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { constants, createGunzip, createGzip } from 'node:zlib';
import * as z from 'zod';
import type { Ledger, LedgerReader } from './ledger.ts';

const LINES_A_WRITE = 2000;

const header = z.object({
  snapshot: z.literal(1),
  offset: z.int(),
  input: z.int().optional(),
  /** The hash of its last entry, and an offset not far before that, which tie the snapshot to its ledger. */
  anchor: z.object({ offset: z.int(), hash: z.string() }),
  clusters: z.array(z.object({ cluster: z.string(), position: z.int(), time: z.string(), lines: z.int() })),
});

export type Header = z.infer<typeof header>;

/** A cluster's last entry. */
export interface Head {
  cluster: string;
  position: number;
  time: string;
}

export interface Snapshot extends Pick<Header, 'offset' | 'input' | 'anchor'> {
  clusters: (Head & { lines: string[] })[];
}

export async function saveSnapshot(ledger: Ledger, partition: number, snapshot: Snapshot): Promise<void> {
  const clusters = snapshot.clusters.map((one) => ({ ...one, lines: one.lines.length }));
  const first: Header = { snapshot: 1, ...snapshot, clusters };
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: 1 << 18 });
  const bytes = buffer(gzip);
  gzip.write(`${JSON.stringify(first)}\n`);
  for (const { lines } of snapshot.clusters) {
    for (let i = 0; i < lines.length; i += LINES_A_WRITE) {
      if (!gzip.write(`${lines.slice(i, i + LINES_A_WRITE).join('\n')}\n`)) await once(gzip, 'drain');
    }
  }
  gzip.end();
  await ledger.shelf(partition).put(snapshot.offset, await bytes);
}

async function* linesOf(ledger: LedgerReader, partition: number, offset: number): AsyncGenerator<string[]> {
  const stored = Readable.from(ledger.shelf(partition).get(offset), { highWaterMark: 1 });
  // An error on either side surfaces in the loop below.
  const text = pipeline(stored, createGunzip({ chunkSize: 1 << 18 }), () => {}).setEncoding('utf8');
  let rest = '';
  for await (const chunk of text) {
    const lines = `${rest}${chunk}`.split('\n');
    rest = lines.pop() ?? '';
    if (lines.length > 0) yield lines;
  }
}

async function isAnchored(ledger: LedgerReader, partition: number, { offset, anchor }: Header): Promise<boolean> {
  if (offset > (await ledger.end(partition))) return false;
  for await (const { lines, next } of ledger.read(partition, anchor.offset)) {
    if (lines.some((line) => line.includes(`"hash":"${anchor.hash}"`))) return true;
    if (next >= offset) break;
  }
  return false;
}

async function readHeader(ledger: LedgerReader, partition: number, offset: number): Promise<Header | undefined> {
  for await (const [line = ''] of linesOf(ledger, partition, offset)) return header.parse(JSON.parse(line));
}

/**
 * The headers of the usable snapshots that pass `isEarly`, newest first. The test must hold up to some offset and
 * fail from there on, which lets a binary search find the first.
 */
export async function* headers(
  ledger: LedgerReader,
  partition: number,
  isEarly?: (header: Header) => boolean,
): AsyncGenerator<Header> {
  const offsets = await ledger
    .shelf(partition)
    .offsets()
    .catch(() => []);
  const usable = async (index: number) => {
    const found = await readHeader(ledger, partition, offsets[index] ?? 0).catch(() => undefined);
    return found && (await isAnchored(ledger, partition, found)) ? found : undefined;
  };
  let [early, late] = [0, offsets.length];
  while (isEarly && early < late) {
    const middle = (early + late) >> 1;
    const found = await usable(middle);
    if (!found) {
      offsets.splice(middle, 1);
      late--;
    } else if (isEarly(found)) early = middle + 1;
    else late = middle;
  }
  for (let index = late - 1; index >= 0; index--) {
    const found = await usable(index);
    if (found) yield found;
  }
}

/** The snapshot under a header, or only one cluster of it. Undefined if it is damaged. */
export async function loadSnapshot(
  ledger: LedgerReader,
  partition: number,
  { offset, input, anchor, clusters: listed }: Header,
  only?: string,
): Promise<Snapshot | undefined> {
  // Each wanted cluster takes the lines from `from` up to `to`. Line 0 is the header.
  const wanted: { head: Head; lines: string[]; from: number; to: number }[] = [];
  let count = 1;
  for (const { lines: length, ...head } of listed) {
    if (only === undefined || head.cluster === only) wanted.push({ head, lines: [], from: count, to: count + length });
    count += length;
  }
  let seen = 0;
  let current = 0;
  try {
    // Read to the end even for one cluster, since that is where the checksum stands.
    for await (const lines of linesOf(ledger, partition, offset)) {
      for (const line of lines) {
        let part = wanted[current];
        while (part && seen >= part.to) part = wanted[++current];
        if (part && seen >= part.from) part.lines.push(line);
        seen++;
      }
    }
  } catch {
    return undefined;
  }
  const clusters = wanted.map(({ head, lines }) => ({ ...head, lines }));
  return seen === count ? { offset, input, anchor, clusters } : undefined;
}
