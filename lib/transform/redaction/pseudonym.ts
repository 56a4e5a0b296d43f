import { Buffer } from 'node:buffer';
import { type KeyObject, createHmac, createSecretKey } from 'node:crypto';
import { types } from 'node:util';
import { type Decimal, decimal, isNumeric } from '../../item/decimal';
import type { RunContext } from '../contract';
import { isEmail } from './email';

/** The domain is reserved, so that a staging system can mail nobody. */
const DOMAIN = '@example.invalid';
const EMAIL_PSEUDONYMS = /[0-9a-f]{24}@example\.invalid/g;
const DIGITS = /^-?\d+(?:\.\d+)?$/;
/** Neighbouring items repeat their values: a customer's orders are scanned one after another. */
const CACHE_ENTRIES = 512;
const CACHE_TEXT_LENGTH = 256;

let current: { secret: string; key: KeyObject; cache: Map<string, string> } | undefined;

type Secret = Pick<RunContext<unknown>, 'secret'>;

/**
 * A stand-in that depends only on the value and the copy's secret, so it is the same in every attribute, worker and
 * run. An email stays an email, whatever its case; a number stays a number, with the digits that its text would get.
 */
export function pseudonym(value: string, context: Secret): string;
export function pseudonym(value: number | bigint | Decimal, context: Secret): number;
export function pseudonym(value: Uint8Array, context: Secret): Uint8Array;
export function pseudonym(value: string | number | bigint | Decimal | Uint8Array, context: Secret): unknown {
  const secret = context.secret();
  if (current?.secret !== secret) current = { secret, key: createSecretKey(Buffer.from(secret)), cache: new Map() };
  const { key, cache } = current;
  if (types.isUint8Array(value))
    return new Uint8Array(createHmac('sha256', key).update(value).digest().subarray(0, 12));
  if (isNumeric(value)) return Number(pseudonym(decimal(value).toString(), context));
  if (typeof value !== 'string') throw new TypeError('pseudonym takes a string, a number or a Uint8Array.');

  let result = cache.get(value);
  if (result === undefined) {
    result = ofText(value, key);
    if (cache.size === CACHE_ENTRIES) cache.clear();
    if (value.length <= CACHE_TEXT_LENGTH) cache.set(value, result);
  }
  return result;
}

function ofText(text: string, key: KeyObject): string {
  if (text === '') return text;
  const trimmed = text.trim();
  const email = isEmail(trimmed);
  const hex = createHmac('sha256', key)
    .update(email ? trimmed.toLowerCase() : text)
    .digest('hex');
  if (email) return hex.slice(0, 24) + DOMAIN;
  // Always 16 digits, and below 2^53, so that the application still reads a plain number.
  if (DIGITS.test(text)) return String(10n ** 15n + (BigInt(`0x${hex.slice(0, 24)}`) % (8n * 10n ** 15n)));
  return hex.slice(0, 24);
}

/** The text without the pseudonyms of emails, which a search for leaks must not take for real ones. */
export function withoutPseudonyms(text: string): string {
  return text.includes(DOMAIN) ? text.replace(EMAIL_PSEUDONYMS, '#') : text;
}
