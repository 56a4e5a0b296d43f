import { App, Stack } from 'aws-cdk-lib';
import { AttributeType, TableV2 } from 'aws-cdk-lib/aws-dynamodb';
import { TableCopy, type TableCopyProps } from 'cdk-table-copy';

const stack = new Stack(new App(), 'Shop');
const orders = new TableV2(stack, 'Orders', { partitionKey: { name: 'pk', type: AttributeType.STRING } });

new TableCopy(stack, 'OrdersToStaging', {
  source: orders,
  target: 'orders-staging',
  transformsDir: 'transforms',
  transform: 'expire',
  args: { after: '2 days' },
  allow: { transforms: ['pii-redact'] },
  writeCapacity: 500,
  schedule: { expression: 'cron(0 2 * * ? *)', timeZone: 'Europe/Paris' },
});

// @ts-expect-error The declarations must know the modes.
export const mode: TableCopyProps['mode'] = 'upsert';
