import { Buffer } from 'node:buffer';
import { toNumeric } from './decimal';
import { type Item, setAttribute } from './item';
import type { WireItem, WireValue } from './wire';

/** The item in plain values. It shares nothing with the wire item, so a transform may change it in place. */
export function decodeItem(wire: WireItem): Item {
  const item: Item = {};
  for (const name in wire) setAttribute(item, name, decodeValue(wire[name]!));
  return item;
}

function decodeValue(value: WireValue): unknown {
  if (value.S !== undefined) return value.S;
  if (value.N !== undefined) return toNumeric(value.N);
  if (value.M !== undefined) return decodeItem(value.M);
  if (value.L !== undefined) return value.L.map(decodeValue);
  if (value.BOOL !== undefined) return value.BOOL;
  if (value.B !== undefined) return decodeBytes(value.B);
  if (value.SS !== undefined) return new Set(value.SS);
  if (value.NS !== undefined) return new Set(value.NS.map(toNumeric));
  if (value.BS !== undefined) return new Set(value.BS.map(decodeBytes));
  return null;
}

/** A copy, since a small Buffer is a view of a pool that holds other items' bytes too. */
function decodeBytes(base64: string): Uint8Array {
  return new Uint8Array(Buffer.from(base64, 'base64'));
}
