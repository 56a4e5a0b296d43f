/** One number for each lane: its next free instant, in milliseconds since the epoch. Each call is atomic. */
export interface LedgerStore {
  /** If the instant lies from `from` to `until`, adds `ms` to it and returns what it was. */
  extend(lane: string, ms: number, from: number, until: number): Promise<number | undefined>;
  /** If the instant is absent or before `from`, sets it to `from + ms`, and tells whether it did. */
  restart(lane: string, ms: number, from: number, expiresAt: number): Promise<boolean>;
}
