import { order } from './items';

const oneIn = (share: number, n: number) => n % share === 0;
const stale = (n: number) => ({ ...order(n), status: { S: 'STALE' } });

/** The tables and job of each mode, without a budget. */
export const MODE_SETUPS = {
  /** One item in twenty has changed. */
  'if-changed': { existing: (n) => (oneIn(20, n) ? stale(n) : order(n)), job: { mode: 'if-changed' } },
  verify: { existing: order, job: { mode: 'verify' } },
  /** Half of the items are there already. */
  'if-absent': { existing: (n) => (oneIn(2, n) ? order(n) : undefined), job: { mode: 'if-absent' } },
  update: { job: { mode: 'update', target: 'source', transform: 'set-field' } },
  /** Every key changes, so collisions are looked for. */
  collisions: { job: { transform: 'rekey' } },
  /** One target item in twenty-one has no source. */
  prune: {
    existing: (n) => (oneIn(20, n) ? { ...order(n), sk: { S: `GONE#${n}` } } : undefined),
    job: { prune: true },
  },
};
