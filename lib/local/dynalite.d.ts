declare module 'dynalite' {
  import type { Server } from 'node:http';

  /** Without `path`, tables are kept in memory. */
  export default function dynalite(options?: { path?: string; createTableMs?: number }): Server;
}
