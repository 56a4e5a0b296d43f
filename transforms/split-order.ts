// Fans an order out into single-table items: the order itself, and one item for each of its lines.
import type { Transform } from 'cdk-table-copy/transform';
import { z } from 'zod/v4';

export const argsSchema = z.strictObject({});

export const transformItem: Transform = function* (item) {
  const { lines, ...order } = item;
  if (!Array.isArray(lines)) return item;

  yield { ...order, type: 'order', lineCount: lines.length };
  for (const [index, line] of lines.entries()) {
    // The key comes from the item alone, so a second run of this function writes the same items.
    const sk = `${order.sk}#LINE#${String(index + 1).padStart(4, '0')}`;
    yield { ...line, pk: order.pk, sk, type: 'line' };
  }
};
