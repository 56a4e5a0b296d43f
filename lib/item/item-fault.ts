/** Each transform's bundle has its own copy of this class, so `instanceof` can't recognise it. */
const BRAND = Symbol.for('cdk-table-copy.item-fault');

/** Fails one item under a code of its own. The message can hold item data. */
export class ItemFault extends Error {
  override readonly name = 'ItemFault';

  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
    Object.defineProperty(this, BRAND, { value: true });
  }
}

export function isItemFault(error: unknown): error is ItemFault {
  return typeof error === 'object' && error !== null && BRAND in error;
}
