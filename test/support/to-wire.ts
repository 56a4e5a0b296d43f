import type { WireItem, WireValue } from '../../lib/item/wire';

function wireValue(value): WireValue {
  if (value === null) return { NULL: true };
  if (typeof value === 'string') return { S: value };
  if (typeof value === 'boolean') return { BOOL: value };
  if (typeof value !== 'object') return { N: String(value) };
  if (ArrayBuffer.isView(value)) return { B: Buffer.from(value).toString('base64') };
  if (Array.isArray(value)) return { L: value.map(wireValue) };
  if (!(value instanceof Set)) return { M: toWire(value) };
  const members = [...value].map((member) => Object.entries(wireValue(member))[0]);
  return { [`${members[0][0]}S`]: members.map(([, text]) => text) };
}

/** A plain object in wire form, for writing test data briefly. */
export function toWire(item: object): WireItem {
  return Object.fromEntries(Object.entries(item).map(([name, value]) => [name, wireValue(value)]));
}
