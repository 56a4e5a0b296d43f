import { sameValue } from '../../item/compare';
import { keyOf } from '../../item/keys';
import { attribute, type KeyAttribute, type WireItem, type WireValue } from '../../item/wire';

/** DynamoDB's limit for one expression. */
const MAX_EXPRESSION = 4096;

export function changedAttributes(before: WireItem, after: WireItem): string[] {
  const names = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...names].filter((name) => !sameValue(attribute(before, name), attribute(after, name)));
}

/**
 * An UpdateItem that makes the changes if the item's key, the changed attributes and those that they depend on are
 * still as they were read, absence included. Undefined if that is too long for DynamoDB.
 */
export function updateRequest(
  before: WireItem,
  after: WireItem,
  keys: KeyAttribute[],
  dependsOn: readonly string[] = Object.keys(before),
): object | undefined {
  const changed = changedAttributes(before, after);
  const names = [...new Set([keys[0]!.name, ...changed, ...dependsOn])];
  const values: WireValue[] = [];
  // Names and values are users' text, so only placeholders go into the expressions.
  const name = (text: string) => `#${names.indexOf(text).toString(36)}`;
  const value = (wire: WireValue) => `:${(values.push(wire) - 1).toString(36)}`;
  if (names.length > MAX_EXPRESSION / 10) return undefined;

  const conditions = names.map((one) => {
    const was = attribute(before, one);
    return was ? `${name(one)} = ${value(was)}` : `attribute_not_exists(${name(one)})`;
  });
  const sets = changed.filter((one) => attribute(after, one)).map((one) => `${name(one)} = ${value(after[one]!)}`);
  const removes = changed.filter((one) => !attribute(after, one)).map(name);
  const clause = (verb: string, parts: string[]) => (parts.length > 0 ? [`${verb} ${parts.join(', ')}`] : []);
  const ConditionExpression = conditions.join(' AND ');
  if (ConditionExpression.length > MAX_EXPRESSION) return undefined;
  return {
    Key: keyOf(before, keys),
    UpdateExpression: [...clause('SET', sets), ...clause('REMOVE', removes)].join(' '),
    ConditionExpression,
    ExpressionAttributeNames: Object.fromEntries(names.map((one) => [name(one), one])),
    ExpressionAttributeValues: Object.fromEntries(values.map((wire, at) => [`:${at.toString(36)}`, wire])),
  };
}
