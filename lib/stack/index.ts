export { TableCopy, type CopyMetric } from './table-copy';
export type { CopySchedule, TableAccess, TableCopyProps } from './props';
export type { Allow } from '../job/deployment';
export type { Capacity, JobInput, Mode, Risk } from '../job/schema';
export type { Prices } from '../run/prices';
export type { Report } from '../run/report';
