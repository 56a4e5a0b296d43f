// The entry point `cdk-table-copy/transform`. It is bundled into every transform, so it loads no CDK and no AWS SDK.
export { Decimal, decimal, isDecimal, type Numeric } from '../item/decimal';
export type { Item } from '../item/item';
export { Refusal } from '../job/refusal';
export type {
  Logger,
  Rejection,
  RunContext,
  SampleCheck,
  SampleContext,
  Transform,
  TransformContext,
  TransformResult,
} from './contract';
export { passThrough } from './pass-through';
