import type { Transform } from 'cdk-table-copy/transform';
import ms from 'ms';
import { z } from 'zod/v4';

export const argsSchema = z.strictObject({ after: z.enum(['1 day', '2 days']) });

export const transformItem: Transform<typeof argsSchema> = (item, { args }) => ({
  ...item,
  lifetime: ms(args.after) / 1000,
});
