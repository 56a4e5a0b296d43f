// What the peers do in place of table-copy's transform of the same name.
const { createHmac } = require('node:crypto');

const pseudonym = (email) =>
  `${createHmac('sha256', process.env.TABLE_COPY_SECRET).update(email.toLowerCase()).digest('hex').slice(0, 20)}@example.invalid`;

module.exports = {
  default: undefined,
  'set-field': (item) => ({ ...item, status: 'COPIED' }),
  'pii-redact': ({ address: { street, ...address }, ...item }) => ({
    ...item,
    email: pseudonym(item.email),
    name: '***',
    address,
  }),
};
