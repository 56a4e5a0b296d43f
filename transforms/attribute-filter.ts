// Copies only some attributes, or only some items.
import {
  type Item,
  Refusal,
  type RunContext,
  type SampleCheck,
  type Transform,
  checkPaths,
  isNumeric,
  isPath,
  selectAttributes,
} from 'cdk-table-copy/transform';
import { z } from 'zod/v4';

/** DynamoDB never deletes an item whose TTL lies further back, and applications use 0 for "never expires". */
const MAX_TTL_AGE_SECONDS = 5 * 365 * 86_400;

const paths = z.array(z.string().refine(isPath, 'Not a path such as "address.street" or "lines[*].note"'));
const scalar = z.union([
  z.string(),
  z.number().min(Number.MIN_SAFE_INTEGER).max(Number.MAX_SAFE_INTEGER),
  z.boolean(),
  z.null(),
]);
const condition = z
  .strictObject({
    attribute: z.string().min(1),
    equals: scalar.optional(),
    in: z.array(scalar).min(1).optional(),
    beginsWith: z.string().min(1).optional(),
    exists: z.boolean().optional(),
  })
  .refine((fields) => Object.keys(fields).length === 2, 'Give exactly one of equals, in, beginsWith and exists');

export const argsSchema = z
  .strictObject({
    keep: paths.optional(),
    remove: paths.optional(),
    where: z.preprocess((value) => [value].flat(), z.array(condition)).optional(),
    excludeExpired: z.union([z.boolean(), z.string().min(1)]).optional(),
  })
  .refine(
    ({ keep, remove, where, excludeExpired }) => keep || remove?.length || where?.length || excludeExpired,
    'with none of keep, remove, where and excludeExpired it would filter nothing',
  );

export const transformItem: Transform<typeof argsSchema> = (item, context) => {
  const { where = [] } = context.args;
  if (!where.every((condition) => holds(condition, item))) return [];
  if (hasExpired(item, context)) {
    context.metrics.count('expired');
    return [];
  }
  return selectAttributes(item, context.args, context);
};

export const checkSample: SampleCheck<typeof argsSchema> = (items, context) => {
  const { keep = [], remove = [], where = [] } = context.args;
  // Each of these refuses args that don't fit the tables.
  ttlAttributeOf(context);
  selectAttributes({}, context.args, context);
  // A misspelt attribute would exclude every item.
  const compared = where.filter((test) => test.exists === undefined && !test.attribute.endsWith('?'));
  checkPaths(items, [...keep, ...remove, ...compared.map((test) => pathTo(test.attribute))]);
};

const pathTo = (name: string) => (/^[\w-]+$/.test(name) ? name : `[${JSON.stringify(name)}]`);

function holds(test: z.output<typeof condition>, item: Item): boolean {
  // A last "?" marks the attribute as optional, unless it is part of the name.
  const name = Object.hasOwn(item, test.attribute) ? test.attribute : test.attribute.replace(/\?$/, '');
  const exists = Object.hasOwn(item, name);
  if (test.exists !== undefined) return test.exists === exists;
  if (!exists) return false;
  const value = item[name];
  if (test.beginsWith !== undefined) return typeof value === 'string' && value.startsWith(test.beginsWith);
  // JSON can't hold a long number, so that is given as a string.
  const comparable = isNumeric(value) && typeof value !== 'number' ? String(value) : value;
  return (test.in ?? [test.equals]).includes(comparable);
}

function hasExpired(item: Item, context: RunContext<typeof argsSchema>): boolean {
  const name = ttlAttributeOf(context);
  if (name === undefined || !isNumeric(item[name])) return false;
  const age = Date.now() / 1000 - Number(String(item[name]));
  return age > 0 && age <= MAX_TTL_AGE_SECONDS;
}

function ttlAttributeOf({ args: { excludeExpired }, ttlAttribute }: RunContext<typeof argsSchema>) {
  if (excludeExpired !== true) return excludeExpired || undefined;
  if (ttlAttribute) return ttlAttribute;
  throw new Refusal('NoTtl', 'The source reports no TTL attribute; set excludeExpired to the name of the attribute.');
}
