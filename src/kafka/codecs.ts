// Other clients compress with codecs that kafkajs lacks, and it stops for good at the first such batch.
import { gunzipSync, gzipSync } from 'node:zlib';
import { Decompress as Unzstd } from 'fzstd';
import kafkajs from 'kafkajs';
import { decompressFrameSync as unlz4 } from 'lz4-napi';
import { uncompressSync } from 'snappy';

/** A megabyte of gzip or zstd can hold gigabytes. The formats of snappy and lz4 keep them near this by themselves. */
export const BATCH_LIMIT_BYTES = 128 << 20;

export class Oversized extends Error {}

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

const unsnappyBlock = (block: Buffer) => Buffer.from(uncompressSync(block));

/** librdkafka sends one raw block. Java sends a header, and then blocks that each start with their length. */
function unsnappy(bytes: Buffer): Buffer {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return unsnappyBlock(bytes);
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    blocks.push(unsnappyBlock(bytes.subarray(at + 4, end)));
    at = end;
  }
  return Buffer.concat(blocks);
}

function gunzip(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: BATCH_LIMIT_BYTES });
  } catch (error) {
    throw error instanceof RangeError ? new Oversized() : error;
  }
}

function unzstd(bytes: Buffer): Buffer {
  const blocks: Uint8Array[] = [];
  let length = 0;
  const stream = new Unzstd((block) => {
    length += block.length;
    if (length > BATCH_LIMIT_BYTES) throw new Oversized();
    blocks.push(block);
  });
  stream.push(bytes, true);
  return Buffer.concat(blocks);
}

export function registerCodecs(): void {
  const { CompressionCodecs: codecs, CompressionTypes: types } = kafkajs;
  codecs[types.GZIP] = () => ({ decompress: gunzip, compress: ({ buffer }: { buffer: Buffer }) => gzipSync(buffer) });
  codecs[types.Snappy] = () => ({ decompress: unsnappy });
  codecs[types.LZ4] = () => ({ decompress: unlz4 });
  codecs[types.ZSTD] = () => ({ decompress: unzstd });
}
