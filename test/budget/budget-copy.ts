import { simulatedCopy } from '../support/simulated-copy';

const KEYS = { pk: 'S', sk: 'N' } as const;

/** A simulated copy of `items` items. `bytes` and `pk` give the size and partition key of item `n`. */
export function budgetCopy({
  items,
  bytes = () => 1000,
  pk = (n) => `key${n}`,
  oldBytes = undefined,
  source = {},
  target = {},
  limits = undefined,
  ...options
}) {
  const copy = simulatedCopy(options);
  const table = (size) =>
    Array.from({ length: items }, (_, n) => ({
      pk: { S: pk(n) },
      sk: { N: String(n) },
      v: { S: 'x'.repeat(size(n) - 30) },
    }));
  copy.dynamo.createTable({ name: 'source', keys: KEYS, ...source }, table(bytes));
  copy.dynamo.createTable({ name: 'target', keys: KEYS, ...target }, oldBytes ? table(() => oldBytes) : []);
  copy.dynamo.tables.target = { limits };
  return copy;
}
