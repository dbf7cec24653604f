// Quantities are counted in whole grains: bytes of memory and disk, thousandths of everything else.
import * as z from 'zod';
import { type Checked, name, quote, refuse } from './fields.ts';
import { LIMITS } from './limits.ts';
import { remembering } from './remembering.ts';

/** Plain numbers by resource name: cores, bytes or a count. Each is a whole number of grains. */
export type Resources = Record<string, number>;

/** Two amounts of this size still add up exactly in a double. */
const MOST_GRAINS = 2 ** 52;
const BINARY = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const DECIMAL = new Map(Object.entries({ n: -9, u: -6, m: -3, '': 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 }));
const SHAPE = /^\+?(?=\.?\d)(\d{0,40})(?:\.(\d{0,40}))?(?:[eE]([+-]?\d{1,2})|([a-zA-Z]{0,2}))$/;

export const isBytes = (resource: string) => resource === 'memory' || resource === 'disk';
export const toGrains = (resource: string, amount: number) => (isBytes(resource) ? amount : Math.round(amount * 1000));
export const fromGrains = (resource: string, grains: number) => (isBytes(resource) ? grains : grains / 1000);

const bad = (message: string): Checked<number> => ({ ok: false, message });

function misspelt(given: string): Checked<number> {
  const [, digits, prefix] = /^\s*([\d.]{1,40})\s*(?:([kmgtp])i?)?b?\s*$/i.exec(given) ?? [];
  const letter = prefix?.toUpperCase();
  const advice = letter
    ? `"${digits}${letter}i" (powers of 1024) or "${digits}${letter === 'K' ? 'k' : letter}" (powers of 1000)`
    : 'a number that is not negative, or one with a suffix as in "500m", "1.5Gi" or "2G"';
  return bad(`${quote(given)} is not a quantity; write ${advice}`);
}

/** The grains in a quantity, as an exact fraction. */
function fractionOf(resource: string, given: string): [bigint, bigint] | undefined {
  const [matched, whole = '', decimals = '', exponent, suffix = ''] = SHAPE.exec(given) ?? [];
  const binary = BINARY.indexOf(suffix) + 1;
  const tens = exponent === undefined ? (binary ? 0 : DECIMAL.get(suffix)) : Number(exponent);
  if (matched === undefined || tens === undefined) return undefined;
  const shift = tens - decimals.length + (isBytes(resource) ? 0 : 3);
  const digits = BigInt(whole + decimals) << BigInt(10 * binary);
  return shift >= 0 ? [digits * 10n ** BigInt(shift), 1n] : [digits, 10n ** BigInt(-shift)];
}

/**
 * Reads a number or a Kubernetes quantity exactly. Only a binary suffix may leave part of a byte (`0.1Gi`);
 * that part counts as a whole one in a demand, and as none in a supply, so rounding never overfills a node.
 */
export function parseQuantity(resource: string, given: string | number, side: 'demand' | 'supply'): Checked<number> {
  const isWhole = typeof given === 'number' && Number.isInteger(given) && given > 0;
  if (isWhole && toGrains(resource, given) <= MOST_GRAINS) return { ok: true, value: given };
  // A number with many decimals carries the noise of someone's arithmetic, as 0.1 + 0.2 does.
  const spelt = typeof given === 'number' && /\.\d{4}/.test(`${given}`) ? given.toPrecision(15) : String(given);
  const fraction = fractionOf(resource, spelt);
  if (!fraction) return misspelt(String(given));
  if (isBytes(resource) && spelt.endsWith('m')) {
    const digits = spelt.slice(0, -1);
    return bad(`${quote(given)} means thousandths of a byte; write "${digits}Mi" or "${digits}M"`);
  }
  const [top, bottom] = fraction;
  const inexact = top % bottom !== 0n;
  if (inexact && !(isBytes(resource) && spelt.endsWith('i'))) {
    return bad(`${quote(given)} is ${isBytes(resource) ? 'not a whole number of bytes' : 'finer than "1m"'}`);
  }
  const grains = Number(top / bottom) + Number(inexact && side === 'demand');
  if (grains > MOST_GRAINS) return bad(`${quote(given)} is above the limit of ${isBytes(resource) ? '4Pi' : '4.5T'}`);
  return { ok: true, value: fromGrains(resource, grains) };
}

/** Writes an amount as people do: `500m`, `4`, `1.5Gi`, `250G`. An amount with no short exact form is rounded. */
export function formatQuantity(resource: string, amount: number): string {
  if (!isBytes(resource)) return amount === 0 || Math.abs(amount) >= 1 ? `${amount}` : `${toGrains(resource, amount)}m`;
  const scaled = (base: number) => {
    const power = Math.min(6, Math.max(0, Math.floor(Math.log(Math.abs(amount)) / Math.log(base) + 1e-12)));
    return { power, value: amount / base ** power };
  };
  const [binary, decimal] = [scaled(1024), scaled(1000)];
  if (!Number.isInteger(binary.value * 4) && Number.isInteger(decimal.value) && decimal.power > 0) {
    return `${decimal.value}${'kMGTPE'[decimal.power - 1]}`;
  }
  return `${Number(binary.value.toFixed(2))}${BINARY[binary.power - 1] ?? ''}`;
}

export const formatResources = (resources: Resources) =>
  Object.entries(resources)
    .map(([resource, amount]) => `${resource} ${formatQuantity(resource, amount)}`)
    .join(', ');

const quantity = z.union([z.number(), z.string()], {
  error: ({ input }) => `must be a number or a quantity such as "500m" or "1.5Gi", but is ${quote(input)}`,
});

function resources(side: 'demand' | 'supply') {
  const readers = ['memory', 'cpu'].map((like) => remembering((given) => parseQuantity(like, given, side)));
  return z.record(name, quantity).transform((given, context): Resources => {
    const names = Object.keys(given).sort();
    if (names.length > LIMITS.resourceNames) return refuse(context, `must name at most ${LIMITS.resourceNames}`);
    const amounts: Resources = {};
    for (const resource of names) {
      const spelt = given[resource] ?? 0;
      const read = typeof spelt === 'string' ? readers[Number(!isBytes(resource))] : undefined;
      const amount = read ? read(String(spelt)) : parseQuantity(resource, spelt, side);
      amounts[resource] = amount.ok ? amount.value : refuse(context, amount.message, resource);
    }
    return amounts;
  });
}

export const demand = resources('demand');
export const supply = resources('supply');

export const bytes = quantity.transform((given, context) => {
  const amount = parseQuantity('disk', given, 'supply');
  return amount.ok ? amount.value : refuse(context, amount.message);
});
