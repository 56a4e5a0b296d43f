/** The names and list positions that lead from an item to one of its values. */
export type Location = (string | number)[];

/** A location as people write it: `lines[0].sku`, or `tags["a.b"]` where a name needs quotes. */
export function pathText(location: Readonly<Location>): string {
  return location
    .map((step, depth) => {
      if (typeof step === 'number') return `[${step}]`;
      if (/^[\p{L}\p{N}_$#@:-]{1,100}$/u.test(step)) return depth === 0 ? step : `.${step}`;
      return `[${JSON.stringify(step.length > 100 ? `${step.slice(0, 100)}…` : step)}]`;
    })
    .join('');
}
