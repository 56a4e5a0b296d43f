import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const folders: string[] = [];
const removeAll = () => folders.splice(0).forEach((folder) => rmSync(folder, { recursive: true, force: true }));
if (typeof afterAll === 'function') afterAll(removeAll);
else process.on('exit', removeAll);

/** A new empty folder, which is removed after the test file or, outside Jest, when the process exits. */
export function scratchFolder(): string {
  folders.push(mkdtempSync(join(tmpdir(), 'table-copy-')));
  return folders.at(-1);
}
