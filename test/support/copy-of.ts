import type { WireItem } from '../../lib/item/wire';
import { canonical } from './item-rules';
import { simulatedCopy } from './simulated-copy';
import { toWire } from './to-wire';

/** `count` plain items, each with the key `item-N`, its number as `n`, and whatever `more` adds. */
export const numbered = (count: number, more: (n: number) => object = () => ({})) =>
  Array.from({ length: count }, (_, n) => ({ pk: `item-${n}`, n, ...more(n) }));

/** Wire items in a form that is equal exactly when they are the same items, in any order. */
export const contents = (items: WireItem[]) => items.map(canonical).sort();
export const contentsOf = (plain: object[]) => contents(plain.map(toWire));

/**
 * A simulated copy whose tables hold these plain items. `sourceSpec` and `targetSpec` give keys and indexes;
 * `transformItem` is short for a transform that exports nothing else.
 */
export function copyOf({
  source = [],
  target = [],
  sourceSpec = {},
  targetSpec = sourceSpec,
  transformItem,
  ...options
}) {
  const copy = simulatedCopy({ transform: transformItem && { transformItem }, ...options });
  copy.dynamo.createTable({ name: 'source', ...sourceSpec }, source.map(toWire));
  copy.dynamo.createTable({ name: 'target', ...targetSpec }, target.map(toWire));
  return Object.assign(copy, { holds: (table = 'target') => contents(copy.dynamo.read(table)) });
}
