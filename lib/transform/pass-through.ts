import type { Item } from '../item/item';

/** Marks the function across bundles. */
export const PASS_THROUGH = Symbol.for('cdk-table-copy.pass-through');

/** The `transformItem` that changes nothing. A run recognises it and skips decoding altogether. */
export const passThrough: (item: Item) => Item = Object.assign((item: Item) => item, { [PASS_THROUGH]: true });
