const { execFileSync } = require('node:child_process');

/** Jest's global setup. Tests run the real bundles, which must match the source. */
module.exports = () => {
  execFileSync(process.execPath, [require.resolve('./build.mjs')], { stdio: 'inherit' });
};
