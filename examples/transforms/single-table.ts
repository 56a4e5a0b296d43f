// Turns a table of orders, keyed by orderId, into one item collection for each customer.
import type { Transform } from 'cdk-table-copy/transform';

export const transformItem: Transform = function* ({ customer, lines, ...order }) {
  const pk = `CUSTOMER#${customer.id}`;
  const sk = `ORDER#${order.orderId}`;
  // Each of a customer's orders gives this item. If two disagree about it, the run reports a collision.
  yield { ...customer, pk, sk: 'PROFILE' };
  yield { ...order, pk, sk };
  for (const [index, line] of lines.entries()) {
    yield { ...line, pk, sk: `${sk}#LINE#${String(index + 1).padStart(4, '0')}` };
  }
};
