import { copyOf } from '../support/copy-of';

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
  const table = (size) => Array.from({ length: items }, (_, n) => ({ pk: pk(n), sk: n, v: 'x'.repeat(size(n) - 30) }));
  const copy = copyOf({
    ...options,
    source: table(bytes),
    target: oldBytes ? table(() => oldBytes) : [],
    sourceSpec: { keys: KEYS, ...source },
    targetSpec: { keys: KEYS, ...target },
  });
  copy.dynamo.tables.target = { limits };
  return copy;
}
