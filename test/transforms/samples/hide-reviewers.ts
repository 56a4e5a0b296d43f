import { type SampleCheck, type Transform, checkRedaction, pseudonym, redact } from 'cdk-table-copy/transform';

const rules = { pseudonymise: ['email'], remove: ['ip?'], keys: { pk: 'CUSTOMER#{email}' } };

export const transformItem: Transform = (item, context) => {
  const handle = `reviewer-${pseudonym(item.handle, context)}`;
  return redact({ ...item, handle }, rules, context);
};

export const checkSample: SampleCheck = (items, context) => checkRedaction(items, rules, context);
