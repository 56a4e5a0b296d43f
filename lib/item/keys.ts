import { setAttribute } from './item';
import { plainNumber } from './number';
import { type KeyAttribute, type WireItem, attribute } from './wire';

/** The key attributes of an item that has them. */
export function keyOf(item: WireItem, keys: readonly KeyAttribute[]): WireItem {
  const key: WireItem = {};
  for (const { name } of keys) setAttribute(key, name, item[name]!);
  return key;
}

/** A text that two items of one table share exactly when DynamoDB takes them for the same item. */
export function keyText(item: WireItem, keys: readonly KeyAttribute[]): string {
  let text = '';
  for (const { name } of keys) {
    const value = attribute(item, name);
    const part = value?.S ?? value?.B ?? (value?.N === undefined ? '' : plainNumber(value.N));
    text += `${part.length}:${part}`;
  }
  return text;
}
