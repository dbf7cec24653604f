// Other clients compress with codecs that kafkajs lacks, and it stops for good at the first such batch.
import { decompress as unzstd } from 'fzstd';
import kafkajs from 'kafkajs';
import { decompressFrame as unlz4 } from 'lz4-napi';
import { uncompressSync } from 'snappy';

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

const unsnappyBlock = (block: Buffer) => Buffer.from(uncompressSync(block));

/** librdkafka sends one raw block. Java sends a header, and then blocks that each start with their length. */
export function unsnappy(bytes: Buffer): Buffer {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return unsnappyBlock(bytes);
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    blocks.push(unsnappyBlock(bytes.subarray(at + 4, end)));
    at = end;
  }
  return Buffer.concat(blocks);
}

export function registerCodecs(): void {
  const { CompressionCodecs: codecs, CompressionTypes: types } = kafkajs;
  codecs[types.Snappy] = () => ({ decompress: unsnappy });
  codecs[types.LZ4] = () => ({ decompress: unlz4 });
  codecs[types.ZSTD] = () => ({ decompress: (bytes: Buffer) => Buffer.from(unzstd(bytes)) });
}
