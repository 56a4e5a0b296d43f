import type { Item } from '../../item/item';
import { isItemFault } from '../../item/item-fault';
import { Refusal, quote } from '../../job/refusal';
import { checkPaths, unmatched } from '../path';
import { holdsEmail } from './email';
import { withoutPseudonyms } from './pseudonym';
import {
  type Redaction,
  type RedactionContext,
  type RedactionRules,
  applyRedaction,
  compileRedaction,
  keyAt,
} from './redact';
import type { RedactedValue } from './redacted-value';
import type { Sighting } from './rewrite-keys';

/** For `checkSample`: refuses rules that would let data through, in ways that no single item can show. */
export function checkRedaction(items: readonly Item[], rules: RedactionRules, context: RedactionContext): void {
  const redaction = compileRedaction(rules, context);
  const templates = redaction.keys.flatMap(({ name, templates }) => templates.map((template) => ({ name, template })));
  if (rules.pseudonymise?.length || templates.length > 0) context.secret();
  if (items.length === 0) return;

  checkPaths(
    items,
    [rules.remove, rules.mask, rules.pseudonymise, rules.keep].flatMap((paths) => paths ?? []),
  );
  for (const { name, template } of templates) {
    if (template.optional || items.some((item) => template.pattern.test(keyAt(item, name) ?? ''))) continue;
    throw unmatched(`The template ${quote(template.text)} for ${quote(name)}`, items.length, '.');
  }

  const trials = items.map((item) => tryOn(item, redaction, context));
  for (const { name, templates } of redaction.keys) {
    const keys = trials.flatMap(({ item, output, redacted, sightings }) => {
      const key = keyAt(item, name);
      if (!key || !output || templates.some(({ pattern }) => pattern.test(key))) return [];
      const here = sightings.filter((sighting) => sighting.name === name);
      return { key, untouched: keyAt(output, name) === key, short: redacted.some(isShortPseudonymised), here };
    });
    const emails = trials.some(({ redacted }) => redacted.some((value) => value.email));
    const leavesEmail = emails && keys.some(({ key, untouched }) => untouched && holdsEmail(withoutPseudonyms(key)));
    if (!leavesEmail && !splitsCollection(keys) && !alwaysHoldsValue(keys)) continue;
    const remedy = `describe it in keys, as in { ${quote(name)}: "USER#{id}" }, or list it in allowIn`;
    throw new Refusal('KeyNotRedacted', `Some items would keep a redacted value in the key ${quote(name)}; ${remedy}.`);
  }
}

/** One sampled value of a key attribute. */
interface SampledKey {
  key: string;
  untouched: boolean;
  /** Whether its item has a short value that is pseudonymised. */
  short: boolean;
  here: Sighting[];
}

const isShortPseudonymised = (value: RedactedValue) => value.short && value.pseudonymised;

function tryOn(item: Item, redaction: Redaction, context: RedactionContext) {
  const redacted: RedactedValue[] = [];
  const sightings: Sighting[] = [];
  let output;
  try {
    output = applyRedaction(item, redaction, redacted, context, sightings);
  } catch (error) {
    // Such an item fails in the run, and leaks nothing.
    if (!isItemFault(error)) throw error;
  }
  return { item, output, redacted, sightings };
}

/**
 * A profile has `userId` and the key USER#7, its orders only the key. The profile's key would get a pseudonym, while
 * the orders would keep the real id and lose their profile.
 */
function splitsCollection(keys: SampledKey[]): boolean {
  const rewritten = new Set(keys.flatMap(({ key, untouched }) => (untouched ? [] : key)));
  const replaced = keys.flatMap(({ here }) => here.filter((sighting) => sighting.replaced));
  const labels = [...new Set(replaced.map(({ prefix }) => prefix))].filter((prefix) => /[^\p{L}\p{N}]$/u.test(prefix));
  return keys.some(({ key, untouched }) => untouched && (rewritten.has(key) || labels.some((l) => key.startsWith(l))));
}

/** A short value that stands in the same place of every such key is not there by chance. */
function alwaysHoldsValue(keys: SampledKey[]): boolean {
  const left = keys.flatMap(({ here }) => here.filter((sighting) => !sighting.replaced));
  return [...new Set(left.map(({ prefix }) => prefix))].some((prefix) => {
    const alike = keys.filter(({ key, short }) => short && key.startsWith(prefix));
    const holds = ({ here }: SampledKey) => here.some((sighting) => sighting.prefix === prefix && !sighting.replaced);
    return new Set(alike.map(({ key }) => key)).size > 1 && alike.every(holds);
  });
}
