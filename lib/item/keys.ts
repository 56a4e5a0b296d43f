import { plainNumber } from './number';
import { type KeyAttribute, type WireItem, attribute } from './wire';

/** The key attributes of an item that has them. */
export function keyOf(item: WireItem, keys: readonly KeyAttribute[]): WireItem {
  return Object.fromEntries(keys.map(({ name }) => [name, item[name]!]));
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
