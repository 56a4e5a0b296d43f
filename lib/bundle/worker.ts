/** The Lambda that copies a segment, deployed or local. */
export const WORKER = { memoryMb: 512, timeoutSeconds: 300, checkpointMs: 5000 } as const;

/** How long a run's records and files are kept, unless the `retentionDays` prop says otherwise. */
export const RETENTION_DAYS = 90;
