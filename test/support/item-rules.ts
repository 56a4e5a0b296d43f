// DynamoDB's rules for items. They share no code with lib/item, so that each can catch a mistake in the other.
import { hash } from 'node:crypto';
import Decimal from 'decimal.js';
import { attribute, type KeyAttribute, type TableSchema, type WireItem, type WireValue } from '../../lib/item/wire';
import { invalid } from './network';

const sum = <T>(list: T[], measure: (member: T) => number) => list.reduce((total, next) => total + measure(next), 0);
const textSize = (text: string) => Buffer.byteLength(text);
const binarySize = (base64: string) => Buffer.byteLength(base64, 'base64');

/** One byte for each pair of digits, aligned on the decimal point, plus one, plus one if negative. */
function numberSize(text: string): number {
  const parts = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d+))?$/i.exec(text);
  if (!parts) throw invalid('A value provided cannot be converted into a number');
  const digits = parts[2] + parts[3];
  const first = digits.search(/[1-9]/);
  if (first < 0) return 1;
  let last = digits.length - 1;
  while (digits[last] === '0') last--;
  const highest = parts[2].length - 1 - first + Number(parts[4] ?? 0);
  if (last - first >= 38 || highest > 125 || highest < -130) throw invalid('Number out of range or too precise');
  return (highest >> 1) - ((highest - (last - first)) >> 1) + 2 + (parts[1] === '-' ? 1 : 0);
}

function setSize(
  members: string[],
  measure: (member: string) => number,
  identity: (member: string) => string = String,
) {
  if (members.length === 0) throw invalid('A set may not be empty');
  if (new Set(members.map(identity)).size < members.length) throw invalid('Input collection contains duplicates');
  return sum(members, measure);
}

const plainNumber = (text: string) => new Decimal(text).toFixed();

function valueSize(value: WireValue, level: number): number {
  if (level > 32) throw invalid('Nesting Levels have exceeded supported limits');
  if (value.S !== undefined) return textSize(value.S);
  if (value.N !== undefined) return numberSize(value.N);
  if (value.M) return 3 + Object.keys(value.M).length + sizeOf(value.M, level + 1);
  if (value.L) return 3 + sum(value.L, (member) => 1 + valueSize(member, level + 1));
  if (value.B !== undefined) return binarySize(value.B);
  if (value.BOOL !== undefined || value.NULL) return 1;
  if (value.SS) return setSize(value.SS, textSize);
  if (value.NS) return setSize(value.NS, numberSize, plainNumber);
  if (value.BS) return setSize(value.BS, binarySize);
  throw invalid('Supplied AttributeValue is empty, must contain exactly one of the supported datatypes');
}

/** An item's bytes. Throws a ValidationException for a value that cannot be stored. */
export function sizeOf(item: WireItem, level = 1): number {
  let size = 0;
  for (const name in item) size += textSize(name) + valueSize(item[name], level);
  return size;
}

function normalValue(value: WireValue): unknown {
  const [[type, content]] = Object.entries(value);
  if (type === 'N') return [type, plainNumber(content)];
  if (type === 'NS') return [type, content.map(plainNumber).sort()];
  if (type === 'SS' || type === 'BS') return [type, content.toSorted()];
  if (type === 'L') return [type, content.map(normalValue)];
  return [type, type === 'M' ? normalItem(content) : content];
}

const normalItem = (item: WireItem) =>
  Object.keys(item)
    .sort()
    .map((name) => [name, normalValue(item[name])]);

/** The same text for items that differ only in number spelling, set order or map order. */
export const canonical = (item: WireItem) => JSON.stringify(normalItem(item));

/** The attributes of `item` that are named. */
export const pick = (item: WireItem, names: string[]): WireItem =>
  Object.fromEntries(names.filter((name) => Object.hasOwn(item, name)).map((name) => [name, item[name]]));

/** A key attribute's value as text. */
export function keyPart(item: WireItem, { name, type }: KeyAttribute): string {
  const text = attribute(item, name)?.[type];
  if (text === undefined) throw invalid('The provided key element does not match the schema');
  return type === 'N' ? plainNumber(text) : text;
}

export const keyId = (item: WireItem, keys: KeyAttribute[]) => JSON.stringify(keys.map((key) => keyPart(item, key)));

/** Where a partition key lies in the hash range, from 0 up to 1. For string keys, dynalite has the same order. */
export function hashPosition(item: WireItem, keys: KeyAttribute[]): number {
  return parseInt(hash('md5', `Outliers${keyPart(item, keys[0])}`).slice(0, 12), 16) / 2 ** 48;
}

/** Checks the type and length of those of `keys` that the item has. */
export function checkKeys(item: WireItem, keys: KeyAttribute[]): void {
  keys.forEach((key, position) => {
    if (!Object.hasOwn(item, key.name)) return;
    keyPart(item, key);
    const size = valueSize(item[key.name], 1);
    if (size === 0 || size > (position === 0 ? 2048 : 1024)) throw invalid('A key value is empty or too long');
  });
}

/** Throws the ValidationException that a put of `item` would get. */
export function checkItem(item: WireItem, schema: TableSchema): void {
  keyId(item, schema.keys);
  for (const { keys } of [schema, ...schema.indexes]) checkKeys(item, keys);
  if (Object.hasOwn(item, '')) throw invalid('Empty attribute name');
  if (sizeOf(item) > 409_600) throw invalid('Item size has exceeded the maximum allowed size');
}
