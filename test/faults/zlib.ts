// zlib's streams work on other threads, whose timing no seed decides. These give the same bytes on this one.
import { Transform } from 'node:stream';

function whole(convert) {
  const chunks = [];
  return new Transform({
    transform: (chunk, _encoding, done) => done(null, void chunks.push(chunk)),
    flush(done) {
      try {
        done(null, convert(Buffer.concat(chunks)));
      } catch (error) {
        done(error);
      }
    },
  });
}

export const onOneThread = (zlib) => ({
  ...zlib,
  createGzip: () => whole((bytes) => zlib.gzipSync(bytes, { level: 1 })),
  createGunzip: () => whole(zlib.gunzipSync),
});
