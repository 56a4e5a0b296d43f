import { BlockList, isIP } from 'node:net';
import { DescribeTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { clientConfig } from '../dynamo/sdk-client';
import { DUMMY_ACCESS } from '../local/run-table-server';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(hostname: string): boolean {
  const address = hostname.replace(/^\[|\]$/g, '');
  const version = isIP(address);
  return version ? LOOPBACK.check(address, version === 6 ? 'ipv6' : 'ipv4') : address === 'localhost';
}

/**
 * The host to which the SDK's settings would send requests for a table. The SDK has no call that tells, so this lets
 * it build a request, with dummy credentials and a handler that sends nothing.
 */
export async function findHost(table: string): Promise<string> {
  let host = '';
  const handle = async (request: { hostname: string }) => {
    host = request.hostname;
    return { response: { statusCode: 200, headers: {}, body: Buffer.from('{}') } };
  };
  const client = new DynamoDBClient({
    ...clientConfig({ table, credentials: DUMMY_ACCESS.credentials }),
    defaultsMode: 'standard',
    requestHandler: { handle },
  });
  await client.send(new DescribeTableCommand({ TableName: table })).catch((error: unknown) => {
    if (!host) throw error;
  });
  return host;
}
