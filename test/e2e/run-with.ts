import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { runLocal } from '../support/run-cli';

/** The text of every file below `folder` whose path fits `pattern`. */
function textOf(folder, pattern) {
  const files = readdirSync(folder, { recursive: true }).filter((file) => pattern.test(file));
  return files.map((file) => readFileSync(join(folder, file), 'utf8')).join('');
}

const jsonLines = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** Runs a job from `source` to `target` with the transforms of this folder, and reads what it left in its state folder. */
export async function runWith(dynamo, job, flags = []) {
  const result = await runLocal(
    dynamo.endpoint,
    { source: 'source', target: 'target', ...job },
    { flags: ['--transforms', join(__dirname, 'transforms'), ...flags] },
  );
  return {
    ...result,
    log: textOf(result.state, /^logs\/.+\.log$/),
    history: jsonLines(textOf(result.state, /^logs\/.+\.history\.jsonl$/)),
    reportFile: textOf(result.state, /report\.json$/),
    errors: jsonLines(textOf(result.state, /errors\/.+\.jsonl$/)),
  };
}
