import { DescribeTableCommand, DynamoDBClient, type DynamoDBClientConfig } from '@aws-sdk/client-dynamodb';
import { fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { Operation, WireClient } from './wire-client';

export interface Access {
  roleArn?: string;
  externalId?: string;
}

export interface ClientOptions {
  /** If it is an ARN, the client goes to its region. */
  table?: string;
  endpoint?: string;
  region?: string;
  access?: Access;
  credentials?: { accessKeyId: string; secretAccessKey: string };
}

/** The SDK has no timeouts of its own, and its retries would spend capacity out of the budget's sight. */
export const ONE_ATTEMPT = {
  maxAttempts: 1,
  requestHandler: {
    connectionTimeout: 5000,
    requestTimeout: 5000,
    httpAgent: { maxSockets: 200 },
    httpsAgent: { maxSockets: 200 },
  },
};

export function clientConfig({ table, endpoint, region, access, credentials }: ClientOptions): DynamoDBClientConfig {
  return {
    requestHandler: ONE_ATTEMPT.requestHandler,
    endpoint,
    region: table?.startsWith('arn:') ? table.split(':')[3] : region,
    credentials: access?.roleArn
      ? fromTemporaryCredentials({
          params: { RoleArn: access.roleArn, ExternalId: access.externalId, RoleSessionName: 'table-copy' },
          clientConfig: ONE_ATTEMPT,
        })
      : credentials,
  };
}

/** Under a symbol, the real call is out of sight of the SDK's serializer. */
const CALL = Symbol('call');

interface Carrier {
  TableName: string;
  [CALL]: { operation: Operation; request: object; response?: unknown };
}

const EMPTY_OBJECT = Buffer.from('{}');

/**
 * The SDK's body codec would cost most of a copy's CPU, and it loses attributes such as `__proto__`. So every call
 * travels as a DescribeTable whose operation and JSON are swapped; the SDK still does endpoints, signing and errors.
 */
export function sdkClient(options: ClientOptions): WireClient {
  const client = new DynamoDBClient({ ...clientConfig(options), maxAttempts: 1, cacheMiddleware: true });
  for (const unused of ['loggerMiddleware', 'getUserAgentMiddleware']) {
    client.middlewareStack.remove(unused);
  }
  client.middlewareStack.add(
    (next) => (args) => {
      const call = (args.input as Carrier)[CALL];
      const request = args.request as { headers: Record<string, string>; body: Buffer };
      request.headers['x-amz-target'] = `DynamoDB_20120810.${call.operation}`;
      request.body = Buffer.from(JSON.stringify(call.request));
      return next(args);
    },
    { step: 'build', priority: 'high' },
  );
  client.middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args);
      const response = result.response as { statusCode: number; body: Readable | Buffer };
      if (response.statusCode === 200) {
        const chunks: Buffer[] = [];
        await once(
          (response.body as Readable).on('data', (chunk) => chunks.push(chunk)),
          'end',
        );
        (args.input as Carrier)[CALL].response = JSON.parse(Buffer.concat(chunks).toString());
        response.body = EMPTY_OBJECT;
      }
      return result;
    },
    { step: 'deserialize', priority: 'low' },
  );

  return async <Response>(operation: Operation, request: object) => {
    const carrier: Carrier = { TableName: options.table ?? 'table', [CALL]: { operation, request } };
    try {
      await client.send(new DescribeTableCommand(carrier));
    } catch (error) {
      if ((error as Error).name === 'ExpiredTokenException') await client.config.credentials({ forceRefresh: true });
      throw error;
    }
    return carrier[CALL].response as Response;
  };
}
