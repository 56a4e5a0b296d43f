// Removes, masks or pseudonymises values, in keys too, and fails an item rather than let one through.
import {
  type SampleCheck,
  type Transform,
  checkRedaction,
  isKeyTemplate,
  isPath,
  redact,
} from 'cdk-table-copy/transform';
import { z } from 'zod/v4';

const paths = z.array(z.string().refine(isPath, 'Not a path such as "address.street" or "lines[*].note"'));
const template = z.string().refine(isKeyTemplate, 'Not a key template such as "CUSTOMER#{email}"');
const templates = z.preprocess((value) => [value].flat(), z.array(template));

export const argsSchema = z
  .strictObject({
    remove: paths.optional(),
    mask: paths.optional(),
    pseudonymise: paths.optional(),
    keep: paths.optional(),
    keys: z.record(z.string(), templates).optional(),
    allowIn: paths.optional(),
  })
  .refine(
    ({ remove = [], mask = [], pseudonymise = [], keep, keys = {} }) =>
      keep || [remove, mask, pseudonymise, ...Object.values(keys)].flat().length > 0,
    'with nothing under remove, mask, pseudonymise, keep or keys it would copy everything in the clear',
  );

export const transformItem: Transform<typeof argsSchema> = (item, context) => redact(item, context.args, context);

export const checkSample: SampleCheck<typeof argsSchema> = (items, context) =>
  checkRedaction(items, context.args, context);
