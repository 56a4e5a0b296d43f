/** `Promise.all` that waits for every one even when one fails, so that no request is still on its way afterwards. */
export async function all<T>(promises: readonly Promise<T>[]): Promise<T[]> {
  if (promises.length > 1) await Promise.allSettled(promises);
  return Promise.all(promises);
}
