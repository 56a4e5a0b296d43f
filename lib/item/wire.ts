/** A value as DynamoDB's JSON protocol carries it: numbers as text, binary as base64. Exactly one field is set. */
export interface WireValue {
  S?: string;
  N?: string;
  B?: string;
  BOOL?: boolean;
  NULL?: boolean;
  SS?: string[];
  NS?: string[];
  BS?: string[];
  L?: WireValue[];
  M?: WireItem;
}

/** Any name can be an attribute, `__proto__` and `constructor` too, so read own properties only. */
export type WireItem = Record<string, WireValue>;

export interface KeyAttribute {
  name: string;
  type: 'S' | 'N' | 'B';
}

export interface IndexSchema {
  name: string;
  global: boolean;
  /** The partition key, then the sort key if there is one. */
  keys: KeyAttribute[];
  /** The attributes that an entry holds beside the table and index keys. */
  projection: 'ALL' | string[];
}

export interface TableSchema {
  /** The partition key, then the sort key if there is one. */
  keys: KeyAttribute[];
  indexes: IndexSchema[];
}

export function attribute(item: WireItem, name: string): WireValue | undefined {
  return Object.hasOwn(item, name) ? item[name] : undefined;
}
