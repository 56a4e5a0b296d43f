import { sameValue } from '../item/compare';
import { itemSize } from '../item/size';
import { indexEntrySize, writeUnits } from '../item/units';
import { attribute, type IndexSchema, type TableSchema, type WireItem } from '../item/wire';

/** Write units, laid out as `Budget.write`: the table with its local indexes, then each global index. */
export type WriteCost = number[];

function entryUnits(item: WireItem, size: number, schema: TableSchema, index: IndexSchema): number {
  const entry = indexEntrySize(item, size, schema, index);
  return entry === 0 ? 0 : writeUnits(entry);
}

function costByIndex(size: number, schema: TableSchema, unitsOf: (index: IndexSchema) => number): WriteCost {
  const cost = [writeUnits(size)];
  for (const index of schema.indexes) {
    if (index.global) cost.push(unitsOf(index));
    else cost[0]! += unitsOf(index);
  }
  return cost;
}

/** What it costs to write this item as a new one, or to delete it. */
export function writeCost(item: WireItem, size: number, schema: TableSchema): WriteCost {
  return costByIndex(size, schema, (index) => entryUnits(item, size, schema, index));
}

export function addCost(total: WriteCost, cost: WriteCost): WriteCost {
  for (let at = 0; at < cost.length; at++) total[at] = (total[at] ?? 0) + cost[at]!;
  return total;
}

/** A cost in the table's units, by whichever of the table and its indexes it holds up longest. */
export function weigh(cost: WriteCost, budget: readonly number[]): number {
  let seconds = 0;
  for (let at = 0; at < cost.length; at++) seconds = Math.max(seconds, cost[at]! / budget[at]!);
  return seconds * budget[0]!;
}

/** What it costs to write `item` over a `stored` one that differs. */
export function replaceCost(stored: WireItem, item: WireItem, size: number, schema: TableSchema): WriteCost {
  const storedSize = itemSize(stored);
  const differs = (name: string) => !sameValue(attribute(stored, name), attribute(item, name));
  return costByIndex(Math.max(size, storedSize), schema, (index) => {
    const before = entryUnits(stored, storedSize, schema, index);
    const after = entryUnits(item, size, schema, index);
    if (index.keys.some(({ name }) => differs(name))) return before + after;
    return index.projection === 'ALL' || index.projection.some(differs) ? Math.max(before, after) : 0;
  });
}
