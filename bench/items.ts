import type { WireItem } from '../lib/item/wire';
import { sizeOf } from '../test/support/item-rules';
import { seededRandom } from '../test/support/seeded-random';
import { toWire } from '../test/support/to-wire';

/** The `n`th item of a table with the keys `pk` and `sk`; the same on every call. */
export type Shape = (n: number) => WireItem;

export const KEYS = { pk: 'S', sk: 'S' } as const;

export function* itemsOf(shape: Shape, count: number) {
  for (let n = 0; n < count; n++) yield shape(n);
}

const list = <T>(length: number, member: (n: number) => T) => Array.from({ length }, (_, n) => member(n));
const keyOf = (n: number) => ({ pk: `ITEM#${n}`, sk: 'A' });
const NAMES = ['Amara Okafor', 'Bruno Keller', 'Chloé Martin', 'Daniel Novak', 'Emi Tanaka', 'Farid Haddad'];
const CITIES = ['Lyon', 'Leipzig', 'Porto', 'Kraków', 'Utrecht'];

/** `item` with a `note` that brings it to `bytes`. */
export function padded(item: WireItem, bytes: number): WireItem {
  const missing = bytes - sizeOf({ ...item, note: { S: '' } });
  return { ...item, note: { S: ''.padEnd(missing, 'Leave it with the neighbour. ') } };
}

/** The usual item: an order of 1,000 bytes with some 60 values, nested three deep. A customer has four. */
export const order: Shape = (n) => {
  const random = seededRandom(n);
  const upTo = (limit: number) => Math.floor(random() * limit);
  const customer = n >> 2;
  const item = toWire({
    pk: `CUSTOMER#${customer}`,
    sk: `ORDER#${String(n).padStart(8, '0')}`,
    email: `customer${customer}@example.com`,
    name: NAMES[customer % NAMES.length],
    status: ['PLACED', 'PAID', 'SHIPPED'][upTo(3)],
    createdAt: new Date(1.7e12 + upTo(3e10)).toISOString(),
    total: upTo(100_000) / 100,
    gift: upTo(10) === 0,
    coupon: null,
    tags: new Set(['web', `campaign-${upTo(20)}`]),
    address: {
      street: `${1 + upTo(200)} Station Road`,
      city: CITIES[upTo(5)],
      postcode: String(10_000 + upTo(80_000)),
    },
    payment: { method: 'card', reference: `pay_${upTo(2 ** 32).toString(36)}`, captured: true },
    lines: list(6, () => ({
      sku: `SKU-${upTo(100_000)}`,
      title: `Article ${upTo(5000)} of the catalogue`,
      quantity: 1 + upTo(4),
      price: upTo(20_000) / 100,
      options: { size: 'SML'[upTo(3)], colour: ['red', 'green', 'blue'][upTo(3)] },
    })),
  });
  return padded(item, 1000);
};

/** Orders, of which three in ten share one partition key. */
export const skewed: Shape = (n) => (n % 10 < 3 ? { ...order(n), pk: { S: 'CUSTOMER#BIG' } } : order(n));

/** From 100 B to 400 kB, even on a log scale: 48 kB on average. */
export const mixed: Shape = (n) => padded(toWire(keyOf(n)), Math.round(100 * 4000 ** ((n * 0.618034) % 1)));

export const huge: Shape = (n) => padded(toWire(keyOf(n)), 400_000);

export const tiny: Shape = (n) => toWire({ ...keyOf(n), n });

/** 300 attributes. */
export const wide: Shape = (n) =>
  toWire({ ...keyOf(n), ...Object.fromEntries(list(300, (a) => [`field${a}`, a % 2 ? n + a : `value ${n + a}`])) });

/** Maps and lists, 30 levels down. */
export const deep: Shape = (n) => {
  const level = (depth: number) =>
    depth === 0 ? n : { depth, label: `level ${depth}`, next: [true, level(depth - 1)] };
  return toWire({ ...keyOf(n), tree: level(15) });
};

/** A 4 kB binary and a set of small ones. */
export const binary: Shape = (n) => {
  const bytes = (length: number, fill: number) => Buffer.alloc(length, `${n}\xff${fill}`, 'latin1');
  return toWire({ ...keyOf(n), blob: bytes(4000, 0), digests: new Set(list(8, (member) => bytes(32, member))) });
};
