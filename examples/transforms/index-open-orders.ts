// Fills the key of a sparse index of the orders that are still to be shipped.
import type { Transform } from 'cdk-table-copy/transform';

export const dependsOn = ['status', 'createdAt'];

export const transformItem: Transform = (item) => ({
  ...item,
  openSince: item.status === 'PAID' ? item.createdAt : undefined,
});
