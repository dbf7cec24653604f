import fc from 'fast-check';
import { expect, test } from 'vitest';
import { share } from '../../src/kafka/assigner.ts';

test('every partition gets one owner, and the shares are even, whatever the members claim', () => {
  const claims = fc.array(fc.array(fc.nat(14)), { minLength: 1, maxLength: 6 });
  const property = fc.property(fc.integer({ min: 1, max: 12 }), claims, (partitions, held) => {
    const shares = share(partitions, held);
    const sizes = shares.map((some) => some.length);
    expect(shares.flat().sort((a, b) => a - b)).toEqual(Array.from({ length: partitions }, (_, i) => i));
    expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
    expect(share(partitions, shares)).toEqual(shares);
  });
  fc.assert(property, { seed: 1 });
});

test('a worker that joins takes only its share', () => {
  expect(share(1, [[], [0]])).toEqual([[], [0]]);
  expect(share(4, [[], [0, 1], [2, 3]]).map((some) => some.length)).toEqual([1, 2, 1]);
});
