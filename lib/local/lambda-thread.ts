// The entry point of a worker thread that plays one Lambda execution environment.
import { createRequire } from 'node:module';
import { parentPort, workerData } from 'node:worker_threads';

export interface Invocation {
  event: unknown;
  /** Milliseconds since the epoch. */
  deadline: number;
}

/** `payload` is JSON text, as Lambda would return it. */
export type Answer = { payload: string } | { errorType: string; errorMessage: string };

type Handler = (event: unknown, context: { getRemainingTimeInMillis(): number }) => Promise<unknown>;

const file = workerData as string;
const { handler } = createRequire(file)(file) as { handler: Handler };

async function answer({ event, deadline }: Invocation): Promise<Answer> {
  try {
    const result = await handler(event, { getRemainingTimeInMillis: () => Math.max(0, deadline - Date.now()) });
    return { payload: JSON.stringify(result ?? null) };
  } catch (thrown) {
    const { name, message, stack } = thrown instanceof Error ? thrown : new Error(String(thrown));
    console.error(JSON.stringify({ level: 'ERROR', message: 'Invoke Error', errorType: name, stack }));
    return { errorType: name, errorMessage: message };
  }
}

parentPort?.on(
  'message',
  (invocation: Invocation) => void answer(invocation).then((it) => parentPort?.postMessage(it)),
);
parentPort?.postMessage('ready');
