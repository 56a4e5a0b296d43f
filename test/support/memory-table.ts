import Decimal from 'decimal.js';
import type { TableSchema, WireItem } from '../../lib/item/wire';
import { hashPosition, keyId, keyPart, pick, sizeOf } from './item-rules';
import { invalid } from './network';

interface Place {
  position: number;
  partitionKey: string;
  sortKey: string;
}

interface Slot extends Place {
  /** The item as text, so that no caller shares objects with the table. Unset once deleted. */
  json?: string;
  size: number;
}

const PAGE_BYTES = 1024 * 1024;

/** One table's items, in DynamoDB's scan order: by hash of the partition key, then by sort key. */
export function memoryTable({ keys }: TableSchema) {
  const byKey = new Map<string, Slot>();
  const slots: Slot[] = [];
  const totals = { ItemCount: 0, TableSizeBytes: 0 };
  let sorted = true;

  const placeOf = (item: WireItem): Place => ({
    position: hashPosition(item, keys),
    partitionKey: keyPart(item, keys[0]),
    sortKey: keys[1] ? keyPart(item, keys[1]) : '',
  });
  const compareText = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);
  const compareSortKeys = {
    S: compareText,
    N: (a: string, b: string) => new Decimal(a).comparedTo(b),
    B: (a: string, b: string) => Buffer.from(a, 'base64').compare(Buffer.from(b, 'base64')),
  }[keys[1]?.type ?? 'S'];
  const compare = (a: Place, b: Place) =>
    a.position - b.position || compareText(a.partitionKey, b.partitionKey) || compareSortKeys(a.sortKey, b.sortKey);

  function ordered() {
    if (!sorted) slots.sort(compare);
    sorted = true;
    return slots;
  }

  function firstWhere(isPast: (slot: Slot) => boolean) {
    let [low, high] = [0, ordered().length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (isPast(slots[middle])) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  return {
    totals,
    items: (): WireItem[] => ordered().flatMap(({ json }) => (json ? JSON.parse(json) : [])),
    get(key: WireItem): WireItem | undefined {
      const json = byKey.get(keyId(key, keys))?.json;
      return json && JSON.parse(json);
    },
    /** Stores `item` under `key`, or deletes what is there. */
    set(key: WireItem, item: WireItem | undefined) {
      const id = keyId(key, keys);
      if (!byKey.has(id)) {
        slots.push({ ...placeOf(key), json: undefined, size: 0 });
        byKey.set(id, slots.at(-1));
        sorted = false;
      }
      const slot = byKey.get(id);
      const size = item ? sizeOf(item) : 0;
      totals.ItemCount += Math.sign(size) - Math.sign(slot.size);
      totals.TableSizeBytes += size - slot.size;
      Object.assign(slot, { json: item && JSON.stringify(item), size });
    },
    scan({ Segment = 0, TotalSegments = 1, Limit = Infinity, ExclusiveStartKey }) {
      if (!(Segment >= 0 && Segment < TotalSegments)) throw invalid('Segment must be less than TotalSegments');
      if (Limit !== Infinity && !(Number.isInteger(Limit) && Limit > 0)) throw invalid('Limit must be 1 or more');
      const segmentOf = ({ position }: Place) => Math.floor(position * TotalSegments);
      const cursor = ExclusiveStartKey && placeOf(ExclusiveStartKey);
      if (cursor && (segmentOf(cursor) !== Segment || Object.keys(ExclusiveStartKey).length !== keys.length)) {
        throw invalid('The provided starting key is invalid');
      }
      const Items: WireItem[] = [];
      let at = firstWhere((slot) => (cursor ? compare(slot, cursor) > 0 : segmentOf(slot) >= Segment));
      for (let bytes = 0; at < slots.length && segmentOf(slots[at]) === Segment; at++) {
        if (!slots[at].json) continue;
        Items.push(JSON.parse(slots[at].json));
        bytes += slots[at].size;
        // A full page carries a cursor even when nothing follows it.
        if (Items.length === Limit || bytes >= PAGE_BYTES) {
          const names = keys.map(({ name }) => name);
          return { Items, LastEvaluatedKey: pick(Items.at(-1), names) };
        }
      }
      return { Items };
    },
  };
}
