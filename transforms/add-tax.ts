// Adds `tax` and `total` to each order.
import { type Transform, decimal } from 'cdk-table-copy/transform';
import { z } from 'zod/v4';

export const argsSchema = z.strictObject({ taxRate: z.number().min(0).max(1) });
export const outputSchema = z.object({ subtotal: z.number(), tax: z.number(), total: z.number() });

export const transformItem: Transform<typeof argsSchema, typeof outputSchema> = (item, context) => {
  const subtotal = decimal(item.subtotal);
  if (subtotal.compare(0) < 0) {
    return context.emitError({ code: 'NegativeSubtotal', message: 'subtotal is below 0' });
  }
  const tax = subtotal.times(context.args.taxRate).round(2);
  if (tax.compare(1000) > 0) context.metrics.count('taxAbove1000');
  return { ...item, subtotal: item.subtotal, tax: tax.toNumber(), total: subtotal.plus(tax).toNumber() };
};
