import type { TableSchema } from '../../lib/item/wire';

/** The partition key, then the sort key if there is one: `{ pk: 'S', sk: 'N' }`. */
type Keys = Record<string, 'S' | 'N' | 'B'>;
type Provisioned = { read: number; write: number };

export interface TableSpec {
  name: string;
  /** @default { pk: 'S' } */
  keys?: Keys;
  /** Global and projecting everything, unless stated. A `projection` of `[]` is keys only. */
  indexes?: { name: string; keys: Keys; local?: boolean; projection?: string[]; provisioned?: Provisioned }[];
  /** On demand if absent. */
  provisioned?: Provisioned;
}

/** The CreateTable request for a table, or for a plain table of that name. */
export function createTableRequest(spec: TableSpec | string) {
  const { name, keys = { pk: 'S' }, indexes = [], provisioned } = typeof spec === 'string' ? { name: spec } : spec;
  const keySchema = (of: Keys) =>
    Object.keys(of).map((key, n) => ({ AttributeName: key, KeyType: n ? 'RANGE' : 'HASH' }));
  const throughput = (units?: Provisioned) =>
    units && { ReadCapacityUnits: units.read, WriteCapacityUnits: units.write };
  const indexList = (local: boolean) => {
    const list = indexes
      .filter((index) => Boolean(index.local) === local)
      .map((index) => ({
        IndexName: index.name,
        KeySchema: keySchema(index.keys),
        Projection: index.projection?.length
          ? { ProjectionType: 'INCLUDE', NonKeyAttributes: index.projection }
          : { ProjectionType: index.projection ? 'KEYS_ONLY' : 'ALL' },
        ProvisionedThroughput: local ? undefined : throughput(index.provisioned ?? provisioned),
      }));
    return list.length > 0 ? list : undefined;
  };
  const types = Object.entries(Object.assign({}, keys, ...indexes.map((index) => index.keys)));
  return {
    TableName: name,
    KeySchema: keySchema(keys),
    AttributeDefinitions: types.map(([AttributeName, AttributeType]) => ({ AttributeName, AttributeType })),
    BillingMode: provisioned ? 'PROVISIONED' : 'PAY_PER_REQUEST',
    ProvisionedThroughput: throughput(provisioned),
    GlobalSecondaryIndexes: indexList(false),
    LocalSecondaryIndexes: indexList(true),
  };
}

/** The keys and indexes of a table description, or of a CreateTable request. */
export function schemaOf(table): TableSchema {
  const keysOf = ({ KeySchema }) =>
    KeySchema.map(({ AttributeName: name }) => ({
      name,
      type: table.AttributeDefinitions.find((definition) => definition.AttributeName === name).AttributeType,
    }));
  const indexesOf = (list = [], global: boolean) =>
    list.map((index) => ({
      name: index.IndexName,
      global,
      keys: keysOf(index),
      projection: index.Projection.ProjectionType === 'ALL' ? 'ALL' : (index.Projection.NonKeyAttributes ?? []),
    }));
  return {
    keys: keysOf(table),
    indexes: [...indexesOf(table.GlobalSecondaryIndexes, true), ...indexesOf(table.LocalSecondaryIndexes, false)],
  };
}
