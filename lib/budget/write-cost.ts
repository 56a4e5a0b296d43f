import { indexEntrySize, writeUnits } from '../item/units';
import type { TableSchema, WireItem } from '../item/wire';

/** Write units, laid out as `Budget.write`: the table with its local indexes, then each global index. */
export type WriteCost = number[];

/** What it costs to write this item as a new one, or to delete it. */
export function writeCost(item: WireItem, size: number, schema: TableSchema): WriteCost {
  const cost = [writeUnits(size)];
  for (const index of schema.indexes) {
    const entry = indexEntrySize(item, size, schema, index);
    const units = entry === 0 ? 0 : writeUnits(entry);
    if (index.global) cost.push(units);
    else cost[0]! += units;
  }
  return cost;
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
