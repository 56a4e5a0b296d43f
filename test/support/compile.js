const { transformSync } = require('esbuild');

/** Jest's TypeScript step: strips types without checking them. */
exports.process = (source, sourcefile) =>
  transformSync(source, {
    sourcefile,
    loader: 'ts',
    format: 'cjs',
    target: 'node22',
    sourcemap: 'both',
    supported: { 'dynamic-import': false },
  });
