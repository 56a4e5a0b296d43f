import type { StandardSchemaV1 } from '@standard-schema/spec';
import { pathText } from '../item/path-text';

/** A validator's complaint as `path: message`, with no full stop. */
export function describeIssue({ path = [], message }: StandardSchemaV1.Issue): string {
  const location = path.map((segment) => {
    const key = typeof segment === 'object' ? segment.key : segment;
    return typeof key === 'number' ? key : String(key);
  });
  return `${location.length > 0 ? `${pathText(location)}: ` : ''}${message.replace(/\.$/, '')}`;
}
