import { createRunner } from '../../lib/transform/runner';

export const key = (name, type = 'S') => ({ name, type });
export const table = (keys = [key('pk')], indexes = []) => ({ keys, indexes });
export const numbered = (count) => Array.from({ length: count }, (_, n) => ({ pk: { S: `k${n}` }, n: { N: `${n}` } }));

/** The setup for a module, or for a bare `transformItem`. */
export const setupFor = (module, overrides = {}) => ({
  name: 'example',
  module: typeof module === 'function' ? { transformItem: module } : module,
  args: {},
  source: table(),
  target: table(),
  log() {},
  timeoutMs: 60_000,
  ...overrides,
});

/** The outcomes of all the items, over as many calls of `run` as that takes. */
export async function runAll(module, items, overrides) {
  const runner = createRunner(setupFor(module, overrides));
  const outcomes = [];
  while (outcomes.length < items.length) outcomes.push(...(await runner.run(items.slice(outcomes.length))));
  return outcomes;
}

export const runOne = async (module, item = numbered(1)[0], overrides) => (await runAll(module, [item], overrides))[0];
