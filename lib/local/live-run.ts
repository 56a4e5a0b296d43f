import { readFile } from 'node:fs/promises';
import type { StateFolder } from './state-folder';

/** What the process of a local run tells others about itself. */
export interface LiveRun {
  /** Its run table. */
  endpoint: string;
  execution: string;
  /** Absent until Plan has answered. */
  runId?: string;
}

/** Asks the run that is using a state folder who it is, or to stop. Resolves with nothing if no run is alive. */
export async function callLiveRun(state: StateFolder, route: 'run' | 'stop' = 'run'): Promise<LiveRun | undefined> {
  try {
    // A killed run leaves its address behind, but only the process that wrote it knows the secret path.
    const endpoint = await readFile(state.addressFile, 'utf8');
    const response = await fetch(`${endpoint}/${route}`, { method: 'POST', signal: AbortSignal.timeout(10_000) });
    const { execution, runId } = (await response.json()) as Partial<LiveRun>;
    return execution ? { endpoint, execution, runId } : undefined;
  } catch {
    return undefined;
  }
}
