import { textSize, valueSize } from './size';
import { type IndexSchema, type TableSchema, type WireItem, attribute } from './wire';

/** Write capacity units for one item or index entry. */
export function writeUnits(bytes: number): number {
  return Math.max(1, Math.ceil(bytes / 1024));
}

/** Bytes of the entry that an item of `size` bytes has in an index: 0 if it lacks one of the index's keys. */
export function indexEntrySize(item: WireItem, size: number, table: TableSchema, index: IndexSchema): number {
  for (const { name } of index.keys) if (!Object.hasOwn(item, name)) return 0;
  if (index.projection === 'ALL') return size;
  let entry = 0;
  for (const name of new Set([...table.keys, ...index.keys].map((key) => key.name).concat(index.projection))) {
    const value = attribute(item, name);
    if (value) entry += textSize(name) + valueSize(value);
  }
  return entry;
}
