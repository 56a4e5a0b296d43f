// Builds the package with its type declarations, for `npm ci`, `npm pack` and an install from git.
import { execSync } from 'node:child_process';

// In a clone, npm also runs this before every `npx table-copy`, which must not wait for a build.
if (process.env.npm_command !== 'exec') {
  await import('./build.mjs');
  execSync('tsc -p tsconfig.package.json', { stdio: 'inherit' });
}
